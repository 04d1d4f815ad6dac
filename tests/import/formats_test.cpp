// A tiny foreign format, which shows all that adding one takes.
#include <sstream>

#include "import/growing_trace.hpp"
#include "import/import_fixture.hpp"
#include "kernlap/error.hpp"
#include "klap/writer.hpp"
#include "model/builder.hpp"
#include "model/kept_trace.hpp"

namespace kernlap::imports {
namespace {

/// The file is "TOY RANK", and then "NAME START END" for each kernel.
void read_toy(InputFile& file, Receiver& receiver) {
  std::istringstream text(file.read_rest());
  std::string word;
  std::int64_t rank = 0;
  text >> word >> rank;
  model::Builder builder({.rank = rank}, receiver);
  const model::Id device = builder.device({.backend = builder.backend({"toy", "lane"})});
  const model::Id queue = builder.queue(builder.process(1), device, 0);
  for (std::int64_t start_ns = 0, end_ns = 0; text >> word >> start_ns >> end_ns;) {
    builder.add_command(builder.command_site(model::Kind::kernel, word, queue), start_ns, end_ns);
  }
  builder.finish();
}

std::vector<Format> formats_with_toy() {
  std::vector<Format> formats(all_formats().begin(), all_formats().end());
  formats.push_back({.name = "toy trace",
                     .endings = {".toy"},
                     .recognises = [](std::string_view head) { return head.starts_with("TOY "); },
                     .read = read_toy});
  return formats;
}

class ForeignFormat : public WithFolder {
 public:
  static std::vector<std::string> events_of(const std::string& path,
                                            const model::Selection& selection = {}) {
    EventLister lister;
    read_traces({path}, selection, lister, {}, formats_with_toy());
    return lister.events;
  }
};

using Events = std::vector<std::string>;

TEST_F(ForeignFormat, IsToldByItsContentAndNotByItsName) {
  EXPECT_EQ(events_of(write("a.klap", "TOY 0 gemm 10 30")), Events{"gemm 10 30"});
}

TEST_F(ForeignFormat, IsReadPastItsHead) {
  const std::string padding(3 * InputFile::head_bytes, ' ');
  EXPECT_EQ(events_of(write("a.toy", "TOY 0 a 1 2" + padding + "b 3 4")),
            (Events{"a 1 2", "b 3 4"}));
}

TEST_F(ForeignFormat, SharesAFolderWithOurOwnTraces) {
  std::string bytes;
  klap::TraceWriter writer([&](std::string_view part) { bytes += part; });
  model::Builder builder({}, writer);
  builder.add_command(builder.command_site(model::Kind::kernel, "ours", 0), 5, 6);
  builder.finish();
  static_cast<void>(write("b.klap", bytes));
  static_cast<void>(write("a.toy", "TOY 0 theirs 1 2"));
  static_cast<void>(write("notes.txt", "TOY 0 unwanted 1 2"));
  EXPECT_EQ(events_of(folder.string()), (Events{"theirs 1 2", "ours 5 6"}));
}

TEST_F(ForeignFormat, IsCutToASelectionWithNoCodeOfItsOwn) {
  static_cast<void>(write("0.toy", "TOY 0 a 20 25"));
  static_cast<void>(write("1.toy", "TOY 1 a 0 5 a 10 22 a 30 35 b 40 45 a 60 65"));
  EXPECT_EQ(events_of(folder.string(),
                      {.kernels = {.include = {"a"}}, .ranks = {1}, .from_ns = 20, .to_ns = 50}),
            (Events{"hidden a 10 22", "a 30 35", "hidden b 40 45"}));
}

TEST_F(ForeignFormat, IsFollowedAsARecordingThatHasEnded) {
  const std::vector<Format> formats = formats_with_toy();
  GrowingTrace trace({.path = write("a.toy", "TOY 4 gemm 10 30")}, formats);
  model::KeptTrace kept;
  trace.catch_up(kept);
  trace.catch_up(kept);
  EXPECT_EQ(kept.batches.size(), 1);
  EXPECT_TRUE(trace.facts().progress.ended);
  EXPECT_EQ(trace.facts().end_ns, 30);
  EXPECT_EQ(trace.catalog().runs[1].rank, 4);
}

TEST_F(ForeignFormat, IsNamedInTheRefusalOfAnyOtherFile) {
  const std::string path = write("a.toy", "name,time");
  try {
    events_of(path);
    FAIL() << "the file was read";
  } catch (const Error& error) {
    EXPECT_EQ(error.what(), path +
                                ": not a kernlap trace, nor a toy trace, nor a trace of PyTorch, "
                                "Nsight Systems, rocprofv3 or XLA");
  }
}

}  // namespace
}  // namespace kernlap::imports
