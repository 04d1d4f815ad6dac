#include <gmock/gmock.h>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using model::DependencyKind;

TEST(Dependencies, NameTheirCallsProcessAndBackEndEvenInABatchOfTheirOwn) {
  Recording recording;
  recording.dependency(DependencyKind::wait_list, 2, 1, 100);
  recording.finish();
  ASSERT_EQ(recording.dependencies.size(), 1);
  const model::Dependency& dependency = recording.dependencies[0];
  EXPECT_EQ(dependency.kind, DependencyKind::wait_list);
  EXPECT_EQ(dependency.waiter, 2);
  EXPECT_EQ(dependency.awaited, 1);
  EXPECT_EQ(dependency.process, 1);
  EXPECT_EQ(recording.catalog().backends[dependency.backend].name, "first");
}

TEST(Dependencies, ThoseOfAPauseAndOfNoKnownKindAreLeftOut) {
  Recording recording;
  recording.switch_recording(1000);
  recording.dependency(DependencyKind::event, 2, 1, 900);
  recording.dependency(DependencyKind{200}, 3, 1, 900);
  recording.dependency(DependencyKind::event, 4, 1, 1100);
  recording.finish();
  ASSERT_EQ(recording.dependencies.size(), 1);
  EXPECT_EQ(recording.dependencies[0].waiter, 2);
}

TEST(Dependencies, AWaitHasItsIdOrTheQueueThatItWaitedFor) {
  Recording recording;
  const record::Id wait = recording.define(record::Operation{.kind = model::Kind::wait});
  recording.launch(100);
  recording.call(
      {.operation = wait, .id = 9, .begin = recording.tick(200), .end = recording.tick(300)});
  recording.call({.operation = wait,
                  .begin = recording.tick(400),
                  .end = recording.tick(500),
                  .queue = recording.queue});
  recording.finish();
  ASSERT_EQ(recording.spans.size(), 2);
  EXPECT_EQ(recording.spans[0].id, 9);
  EXPECT_EQ(recording.spans[0].where.queue, 0);
  EXPECT_EQ(recording.spans[1].id, 0);
  EXPECT_EQ(recording.spans[1].where.queue, recording.commands.at(0).where.queue);
  EXPECT_NE(recording.spans[1].where.queue, 0);
}

}  // namespace
}  // namespace kernlap::collect::testing
