// What holds for every format in the table of exports.
#include "export/formats.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "analyze/made_run.hpp"

namespace kernlap::exports {
namespace {

using analyze::MadeRun;
using analyze::ms;
using model::Kind;

class ExportingSink final : public model::Sink {
 public:
  explicit ExportingSink(Exporter& exporter) : exporter_(exporter) {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    exporter_.on_batch(catalog, batch);
  }
  void on_progress(const model::Catalog& /*catalog*/,
                   const model::Progress& /*progress*/) override {}

 private:
  Exporter& exporter_;
};

std::string exported(const Format& format, const MadeRun& run) {
  const analyze::MadeFiles files({run});
  const std::string path = files.paths.front() + format.extensions.front();
  base::Output output(path);
  const std::unique_ptr<Exporter> exporter = format.create(output);
  model::RunFacts facts{.axis_start_ns = MadeRun::start_ns, .start_ns = MadeRun::start_ns};
  exporter->begin_run({}, facts);
  ExportingSink sink(*exporter);
  exporter->end_run(run.send_events(sink), facts);
  exporter->finish();
  output.commit();
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

TEST(ExportFormats, DoNotShowTheQueueOfAWait) {
  MadeRun plain(10 * ms);
  plain.kernel("the_kernel", 0, ms);
  plain.span({Kind::wait, "finish"}, 0, 2 * ms);
  MadeRun detailed = plain;
  plain.span({Kind::wait, "finish"}, 3 * ms, 4 * ms);
  detailed.span({.kind = Kind::wait, .name = "finish", .waits_for_queue = true}, 3 * ms, 4 * ms);
  for (const Format& format : formats()) {
    const std::string expected = exported(format, plain);
    EXPECT_THAT(expected, testing::HasSubstr("the_kernel")) << format.name;
    EXPECT_TRUE(exported(format, detailed) == expected) << format.name;
  }
}

}  // namespace
}  // namespace kernlap::exports
