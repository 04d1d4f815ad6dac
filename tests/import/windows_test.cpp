// A window passes over most batches of a file, and must give what reading all of them would.
#include "import/import_fixture.hpp"
#include "klap/writer.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {
namespace {

class TimeWindow : public WithFolder {
 public:
  /// Each event is a batch of its own. The last progress is older than the last kernel, as it is
  /// in a file whose recording was killed.
  [[nodiscard]] std::string write_run(const std::string& host, std::int64_t start_ns,
                                      std::int64_t start_unix_ns) const {
    std::string bytes;
    klap::TraceWriter writer([&](std::string_view part) { bytes += part; });
    model::Builder builder({.host = host, .start_ns = start_ns, .start_unix_ns = start_unix_ns},
                           writer);
    const auto add = [&](model::Kind kind, const char* name, int begin_ns, int end_ns) {
      if (kind == model::Kind::kernel) {
        builder.add_command(builder.command_site(kind, name, 0), start_ns + begin_ns,
                            start_ns + end_ns);
      } else {
        builder.add_span(builder.span_site(kind, name, 0), start_ns + begin_ns, start_ns + end_ns);
      }
      builder.flush();
    };
    add(model::Kind::unrecorded, "pause", 0, 50);
    add(model::Kind::kernel, "early", 100, 200);
    add(model::Kind::kernel, "inside", 450, 460);
    add(model::Kind::kernel, "late", 700, 1000);
    add(model::Kind::kernel, "long", 60, 900);
    add(model::Kind::range, "zone", 480, 950);
    builder.finish({.now_ns = start_ns + 960, .partial = true});
    return write(host + ".klap", bytes);
  }
};

TEST_F(TimeWindow, GetsWhatReachesIntoItAndTheFactsOfTheWholeRun) {
  EventLister lister;
  read_traces({write_run("a", 5000, 0)}, {.from_ns = 400, .to_ns = 500}, lister);
  EXPECT_EQ(lister.events,
            (std::vector<std::string>{"inside 450 460", "hidden long 60 900", "zone 480 950"}));
  EXPECT_EQ(lister.batches, 3);
  EXPECT_EQ(lister.runs.at(0).outside_window_ns, 1000 - 100);
  EXPECT_EQ(lister.runs.at(0).has_unmarked_gaps, false);
}

TEST_F(TimeWindow, GetsAnUnrecordedStretchThatBeganBeforeIt) {
  EventLister lister;
  read_traces({write_run("a", 5000, 0)}, {.from_ns = 20, .to_ns = 30}, lister);
  EXPECT_EQ(lister.events, std::vector<std::string>{"hidden pause 0 50"});
}

TEST_F(TimeWindow, IsLaidOntoTheClockOfEachHost) {
  EventLister lister;
  read_traces({write_run("a", 5000, 0), write_run("b", 777'000, 10'000)},
              {.from_ns = 10'100, .to_ns = 10'101}, lister);
  EXPECT_EQ(lister.events,
            (std::vector<std::string>{"early 10100 10200", "hidden long 10060 10900"}));
  EXPECT_EQ(lister.runs.at(1).outside_window_ns, 1000 - 1);
}

}  // namespace
}  // namespace kernlap::imports
