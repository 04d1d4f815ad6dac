#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using record::ZoneStyle;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

TEST(ZoneStack, AZoneThatOutlastsAnEarlierOneKeepsItsTimeAndIsNoChildOfIt) {
  Recording recording;
  const std::uint32_t loop = recording.begin_zone("loop", 10);
  const std::uint32_t first = recording.begin_zone("first", 100);
  const std::uint32_t second = recording.begin_zone("second", 200);
  recording.end_zone(first, 300);
  recording.launch(350);
  recording.end_zone(second, 400);
  recording.end_zone(loop, 500);
  recording.finish();
  EXPECT_THAT(recording.span_texts(),
              ElementsAre("loop/first 100-300", "loop/second 200-400~", "loop 10-500"));
  EXPECT_THAT(recording.command_paths(), ElementsAre("loop/second"));
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST(ZoneStack, ALaunchBetweenInterleavedZonesIsInDoubtUnlessTheyAreOfTwoDomains) {
  for (const ZoneStyle style : {ZoneStyle::scoped, ZoneStyle::pushed}) {
    Recording recording;
    const std::uint32_t first = recording.begin_zone("first", 100, style);
    const std::uint32_t second = recording.begin_zone("second", 200, style);
    recording.launch(250);
    recording.end_zone(first, 300);
    recording.end_zone(second, 400);
    recording.finish();
    EXPECT_THAT(recording.span_texts(), ElementsAre("first 100-300", "second 200-400~"));
    EXPECT_EQ(std::ranges::count(recording.warnings(), "zones_interleaved"),
              style == ZoneStyle::scoped ? 1 : 0);
  }
}

TEST(ZoneStack, AnEndOnAnotherThreadEndsOnlyItsOwnZone) {
  for (const std::int64_t other_thread : {1, 3}) {
    Recording recording;
    recording.switch_to_thread(2);
    const std::uint32_t moved = recording.begin_zone("moved", 100);
    recording.switch_to_thread(other_thread);
    const std::uint32_t bystander = recording.begin_zone("bystander", 200);
    recording.end_zone(moved, 300);
    recording.end_zone(bystander, 400);
    recording.collect();
    recording.switch_to_thread(2);
    recording.launch(500);
    recording.finish();
    EXPECT_THAT(recording.span_texts(),
                UnorderedElementsAre("moved 100-300~", "bystander 200-400"));
    EXPECT_THAT(recording.command_paths(), ElementsAre(""));
    EXPECT_THAT(recording.warnings(), IsEmpty());
  }
}

TEST(ZoneStack, ThousandsOfEqualTasksThatEndInAnyOrderOnAnyThreadShareOneRow) {
  constexpr int tasks = 3000;
  Recording recording;
  std::vector<std::uint32_t> tokens(tasks);
  for (int task = 0; task < tasks; ++task) {
    tokens[task] = recording.begin_zone("task", task);
  }
  std::vector<int> order(tasks);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  std::shuffle(order.begin() + 1, order.end(), random);
  std::vector<std::int64_t> true_ends(tasks);
  for (int step = 0; step < tasks; ++step) {
    recording.switch_to_thread(1 + (step % 3));
    true_ends[order[step]] = tasks + step;
    recording.end_zone(tokens[order[step]], tasks + step);
  }
  recording.finish();
  ASSERT_EQ(recording.spans.size(), tasks);
  for (const auto& span : recording.spans) {
    ASSERT_EQ(span.end_ns, true_ends.at(span.begin_ns));
    ASSERT_EQ(recording.path_of(span.where), "task");
  }
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST(ZoneStack, AZoneOfTheCInterfaceEndsThoseInsideIt) {
  Recording recording;
  const std::uint32_t outer = recording.begin_zone("outer", 100, ZoneStyle::manual);
  const std::uint32_t inner = recording.begin_zone("inner", 200, ZoneStyle::manual);
  recording.end_zone(outer, 300);
  const std::uint32_t next = recording.begin_zone("next", 400, ZoneStyle::manual);
  const std::uint32_t unrelated = recording.begin_zone("unrelated", 500, ZoneStyle::manual);
  recording.end_zone(inner, 600);
  recording.end_zone(unrelated, 700);
  recording.end_zone(next, 800);
  recording.finish();
  EXPECT_THAT(recording.span_texts(), ElementsAre("outer/inner 200-300", "outer 100-300",
                                                  "next/unrelated 500-700", "next 400-800"));
  EXPECT_THAT(recording.warnings(), ElementsAre("range_never_began"));
}

TEST(ZoneStack, TheEndOfAZoneThatBeganBeforeTheRecordingIsNoFault) {
  Recording recording;
  const std::uint32_t seen = recording.begin_zone("seen", 100);
  recording.end_zone(seen - 1, 200);
  recording.end_zone(seen, 300);
  recording.finish();
  EXPECT_THAT(recording.span_texts(), ElementsAre("seen 100-300"));
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST(ZoneStack, ZonesWhoseEndsMayHaveBeenLostAreDroppedAndLabelNothingMore) {
  Recording recording;
  const std::uint32_t outer = recording.begin_zone("outer", 100);
  recording.begin_zone("inner", 200);
  recording.tick_record(record::Type::gap, 0, 0);
  recording.launch(300);
  recording.end_zone(outer, 400);
  recording.finish();
  EXPECT_THAT(recording.spans, IsEmpty());
  EXPECT_THAT(recording.command_paths(), ElementsAre(""));
  EXPECT_EQ(recording.progress().dropped_others, 2);
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

}  // namespace
}  // namespace kernlap::collect::testing
