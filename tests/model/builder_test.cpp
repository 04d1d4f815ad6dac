#include "model/builder.hpp"

#include <gtest/gtest.h>

#include "kernlap/error.hpp"
#include "model/kept_trace.hpp"
#include "model/limits.hpp"
#include "model/selection.hpp"

namespace kernlap::model {
namespace {

class TraceBuilder : public testing::Test {
 public:
  KeptTrace trace;
  Builder builder{{.start_ns = 100}, trace};
  Id process = builder.process(7, "program");
  Id thread = builder.thread(process, 8);
  Id device = builder.device({.backend = builder.backend({"toy", "lane"}), .name = "GPU"});
  Site kernel = builder.command_site(Kind::kernel, "k", builder.queue(process, device, 3), thread);
};

TEST_F(TraceBuilder, MakesAWholeTraceFromNamesAndTimes) {
  const Site outer = builder.span_site(Kind::range, "outer", thread);
  builder.add_span(outer, 110, 900);
  builder.add_span(builder.span_site(Kind::range, "inner", thread, outer.zone), 120, 300);
  builder.add_command(kernel, 200, 500);
  builder.finish();

  const Catalog& catalog = builder.catalog();
  ASSERT_EQ(trace.batches.size(), 1);
  const Batch& batch = trace.batches[0];
  const Command& command = batch.commands.at(0);
  const Site& site = batch.sites.at(command.site);
  EXPECT_EQ(command.end_ns - command.start_ns, 300);
  EXPECT_EQ(command.call_begin_ns, missing);
  EXPECT_EQ(catalog.names[site.name], "k");
  EXPECT_EQ(catalog.devices[site.device].name, "GPU");
  EXPECT_EQ(catalog.backends[site.backend].queue_word, "lane");
  EXPECT_EQ(catalog.processes[catalog.queues[site.queue].process].pid, 7);
  EXPECT_EQ(zone_path(catalog, batch.sites.at(batch.spans.at(1).site).zone), "outer/inner");
  EXPECT_TRUE(trace.progress.ended);
  EXPECT_EQ(trace.progress.now_ns, 900);
}

TEST_F(TraceBuilder, AddsEachEntryOnce) {
  EXPECT_EQ(builder.process(7), process);
  EXPECT_EQ(builder.name("k"), kernel.name);
  EXPECT_EQ(builder.device({.backend = 1, .name = "GPU"}), device);
  EXPECT_NE(builder.device({.backend = 1, .name = "GPU", .key = "second"}), device);
  EXPECT_NE(builder.thread(builder.process(9), 8), thread);

  const Id outermost = builder.stack(0, {.line = 1});
  const Id recursion = builder.stack(outermost, {.line = 1});
  EXPECT_EQ(builder.stack(0, {.line = 1}), outermost);
  EXPECT_EQ(builder.catalog().stacks[recursion], (Stack{outermost, 1}));

  const Id attributes = builder.attributes({{"ab", "c"}});
  EXPECT_EQ(builder.attributes({{"ab", "c"}}), attributes);
  EXPECT_NE(builder.attributes({{"a", "bc"}}), attributes);
}

TEST_F(TraceBuilder, SendsManyEventsInBatchesThatListOnlyTheirOwnSites) {
  builder.add_span(builder.span_site(Kind::instant, "first", thread), 100, 100);
  for (std::int64_t index = 0; index < 20'000; ++index) {
    builder.add_command(kernel, index, index + 1);
  }
  builder.finish();
  ASSERT_EQ(trace.batches.size(), 2);
  EXPECT_EQ(trace.batches[0].size() + trace.batches[1].size(), 20'001);
  EXPECT_EQ(trace.batches[1].sites, std::vector{kernel});
  EXPECT_EQ(trace.batches[1].commands.back().site, 0);
}

TEST_F(TraceBuilder, PassesOnNoTimeThatCannotBeTrue) {
  builder.add_command(kernel, 500, 200);
  builder.add_command(kernel, {.status = Status::timed,
                               .call_begin_ns = 9,
                               .call_end_ns = 8,
                               .queued_ns = time_limit_ns + 1,
                               .start_ns = 200,
                               .end_ns = 300});
  builder.add_span(builder.span_site(Kind::wait, "wait", thread), 500, 200);
  builder.finish();
  const std::vector<Command> expected{{.status = Status::suspect},
                                      {.status = Status::timed, .start_ns = 200, .end_ns = 300}};
  EXPECT_EQ(trace.batches.at(0).commands, expected);
  EXPECT_TRUE(trace.batches.at(0).spans.empty());
  EXPECT_EQ(trace.progress.dropped_others, 1);
}

TEST_F(TraceBuilder, KeepsTheLimitsOfATrace) {
  Id zone = 0;
  for (std::size_t depth = 0; depth < max_zone_depth + 5; ++depth) {
    zone = builder.zone(zone, "deeper");
  }
  EXPECT_EQ(builder.catalog().zones.end_id(), max_zone_depth + 1);
  const Id name = builder.name(std::string(max_name_bytes + 1, 'x'));
  EXPECT_EQ(builder.catalog().names[name].size(), max_name_bytes);
  EXPECT_THROW(builder.add_span(kernel, 1, 2), Error);
}

}  // namespace
}  // namespace kernlap::model
