#include <gmock/gmock.h>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

void start_range(Recording& recording, std::string_view name, std::uint64_t number,
                 std::int64_t at_ns) {
  recording.value_record(record::Type::range_begin, recording.name(name), at_ns, number);
}

void end_range(Recording& recording, std::uint64_t number, std::int64_t at_ns) {
  recording.value_record(record::Type::range_end, 0, at_ns, number);
}

TEST(RangeJoin, AnEndFindsABeginningThatIsReadAPassLater) {
  Recording recording;
  end_range(recording, 1, 900);
  recording.collect();
  recording.switch_to_thread(2);
  start_range(recording, "step", 1, 100);
  recording.launch(500);
  recording.launch(1000);
  recording.finish();
  EXPECT_THAT(recording.span_texts(), ElementsAre("step 100-900~"));
  EXPECT_THAT(recording.command_paths(), ElementsAre("step", ""));
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST(RangeJoin, AStrayEndAndAMissingOneEachGiveAWarning) {
  Recording recording;
  start_range(recording, "endless", 1, 100);
  end_range(recording, 2, 200);
  recording.finish();
  EXPECT_THAT(recording.span_texts(), ElementsAre("endless 100-~"));
  EXPECT_THAT(recording.warnings(), UnorderedElementsAre("range_never_began", "range_never_ended"));
}

TEST(RangeJoin, ARangeLabelsTheLaunchesOfEveryThreadWhicheverRingIsReadFirst) {
  for (const auto [starter, launcher, ender] :
       {std::array{1, 2, 3}, std::array{3, 2, 1}, std::array{2, 1, 3}, std::array{1, 3, 2}}) {
    Recording recording;
    recording.switch_to_thread(starter);
    start_range(recording, "step", 1, 200);
    recording.switch_to_thread(launcher);
    for (const std::int64_t at_ns : {100, 300, 400, 600}) {
      recording.launch(at_ns);
    }
    recording.switch_to_thread(ender);
    end_range(recording, 1, 500);
    recording.finish();
    EXPECT_THAT(recording.command_paths(), ElementsAre("", "step", "step", ""));
  }
}

TEST(RangeJoin, RangesFollowTheThreadsZonesInTheOrderOfTheirBeginningsAndEachNameOnce) {
  Recording recording;
  start_range(recording, "epoch", 1, 100);
  const std::uint32_t zone = recording.begin_zone("layer", 200);
  start_range(recording, "request", 2, 300);
  start_range(recording, "request", 3, 400);
  recording.launch(500);
  end_range(recording, 1, 600);
  end_range(recording, 2, 700);
  recording.launch(800);
  recording.end_zone(zone, 900);
  recording.launch(1000);
  end_range(recording, 3, 1100);
  recording.finish();
  EXPECT_THAT(recording.command_paths(),
              ElementsAre("layer/epoch/request", "layer/request", "request"));
  EXPECT_THAT(recording.span_texts(),
              UnorderedElementsAre("layer 200-900", "epoch 100-600~", "request 300-700~",
                                   "request 400-1100~"));
}

TEST(RangeJoin, AFilterByZoneKeepsWhatWasLaunchedInsideTheRange) {
  Recording recording({.zones = {"step"}});
  const record::Id spin = recording.kernel("spin");
  recording.call(spin, 1, record::OwnedWork::one_kernel, 100);
  recording.call(spin, 2, record::OwnedWork::one_kernel, 300);
  recording.switch_to_thread(2);
  start_range(recording, "step", 1, 200);
  end_range(recording, 1, 400);
  recording.work(spin, 1, 250, 350);
  recording.work(spin, 2, 500, 600);
  recording.finish();
  ASSERT_THAT(recording.command_paths(), ElementsAre("", "step"));
  EXPECT_TRUE(is_hidden(recording.commands[0].where));
}

TEST(RangeJoin, RangesPastTheLimitOfNamesAreTimedAndReported) {
  Recording recording;
  constexpr int ranges = RangeTimeline::max_names + 1;
  for (int index = 1; index <= ranges; ++index) {
    start_range(recording, std::to_string(index), index, index);
  }
  recording.launch(100);
  for (int index = 1; index <= ranges; ++index) {
    end_range(recording, index, 200);
  }
  recording.launch(300);
  recording.finish();
  EXPECT_EQ(recording.spans.size(), ranges);
  EXPECT_THAT(recording.command_paths(), ElementsAre("1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16", ""));
  EXPECT_THAT(recording.warnings(), ElementsAre("too_many_ranges"));
}

}  // namespace
}  // namespace kernlap::collect::testing
