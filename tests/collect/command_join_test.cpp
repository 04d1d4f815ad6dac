#include <gmock/gmock.h>

#include <random>

#include "collect/recording.hpp"

namespace kernlap::collect::testing {
namespace {

TEST(CommandJoin, CommandsThatEndInAnyOrderKeepTheirOwnDurations) {
  Recording recording;
  std::vector<std::pair<std::uint32_t, std::int64_t>> launches;
  for (std::int64_t duration_ns = 1; duration_ns <= 300; ++duration_ns) {
    const record::Id kernel = recording.kernel(std::to_string(duration_ns));
    launches.emplace_back(recording.enqueue(kernel, 100 * duration_ns), duration_ns);
  }
  std::ranges::shuffle(launches, std::mt19937(1));
  std::int64_t start_ns = 40'000;
  for (const auto& [sequence, duration_ns] : launches) {
    start_ns += 1000;
    recording.complete(sequence, start_ns, start_ns + duration_ns);
  }
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 300);
  for (const auto& command : recording.commands) {
    EXPECT_EQ(std::to_string(command.end_ns - command.start_ns),
              recording.catalog().names[command.where.name]);
  }
}

TEST(CommandJoin, ACompletionMayBeReadBeforeItsEnqueue) {
  Recording recording;
  recording.switch_to_thread(2);
  const std::uint32_t sequence = recording.enqueue(recording.kernel("spin"), 100);
  recording.switch_to_thread(1);
  recording.complete(sequence, 200, 500);
  recording.finish();
  ASSERT_EQ(recording.commands.size(), 1);
  EXPECT_EQ(recording.commands[0].end_ns - recording.commands[0].start_ns, 300);
}

TEST(CommandJoin, ACommandThatNeverEndsHoldsUpNoneBehindIt) {
  Recording recording;
  recording.enqueue(recording.kernel("stuck"), 100);
  recording.complete(recording.enqueue(recording.kernel("broken"), 200), 0, 0, true);
  for (std::int64_t launch = 1; launch <= 100; ++launch) {
    recording.launch(1000 * launch);
  }
  recording.finish();
  std::map<model::Status, int> counts;
  for (const auto& command : recording.commands) {
    ++counts[command.status];
  }
  using model::Status;
  EXPECT_EQ(counts, (std::map<Status, int>{
                        {Status::timed, 100}, {Status::unfinished, 1}, {Status::failed, 1}}));
}

}  // namespace
}  // namespace kernlap::collect::testing
