#include "collect/tick_converter.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "model/event.hpp"

namespace kernlap::collect {
namespace {

static_assert(!std::is_convertible_v<Ticks, std::int64_t> &&
              !std::is_convertible_v<std::int64_t, Ticks>);

TEST(TickConverter, ATickThatHasPassedKeepsItsTimeWhileTheClocksAreReadAgain) {
  TickConverter ticks(base::best_tick_source());
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const Ticks tick = ticks.now();
  const std::int64_t first_ns = ticks.to_ns(tick);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ticks.calibrate();
    ticks.to_ns(ticks.now());
    EXPECT_EQ(ticks.to_ns(tick), first_ns);
  }
}

TEST(TickConverter, AnyTickGivesATimeThatATraceCanHold) {
  TickConverter ticks(base::best_tick_source());
  for (const Ticks tick : {record::earliest_ticks, record::no_ticks, record::latest_ticks}) {
    EXPECT_LE(std::abs(ticks.to_ns(tick)), model::time_limit_ns);
  }
}

}  // namespace
}  // namespace kernlap::collect
