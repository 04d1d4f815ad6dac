// Relates CUPTI's clock to the monotonic one.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <limits>

#include "backends/cuda/agent/agent.hpp"

namespace kernlap::cuda_agent {
namespace {

constinit std::atomic<std::int64_t> known_offset_ns = 0;

/// CUPTI stamps on the wall clock, and under WSL on the raw monotonic one. A client can replace
/// that for the whole process, as torch.profiler does with the cycle counter.
bool has_its_own_clock() {
  const auto read_ns = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) +
           static_cast<std::uint64_t>(time.tv_nsec);
  };
  const auto follows = [&](clockid_t clock) {
    constexpr std::uint64_t tolerance_ns = 100'000'000;
    std::uint64_t stamp = 0;
    const std::uint64_t before_ns = read_ns(clock);
    api.read_clock(&stamp);
    return stamp + tolerance_ns >= before_ns && stamp <= read_ns(clock) + tolerance_ns;
  };
  // The wall clock gets a second try, as it may have been set during the first.
  return std::ranges::any_of(std::array{CLOCK_REALTIME, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME},
                             follows);
}

}  // namespace

std::optional<std::int64_t> measure_clock_offset() {
  std::int64_t offset_ns = 0;
  std::int64_t best_width_ns = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    std::uint64_t stamp = 0;
    const std::int64_t before_ns = base::monotonic_ns();
    if (api.read_clock(&stamp) != cupti::Result::success) {
      return known_offset_ns;
    }
    if (const std::int64_t width_ns = base::monotonic_ns() - before_ns; width_ns < best_width_ns) {
      best_width_ns = width_ns;
      offset_ns = before_ns + (width_ns / 2) - static_cast<std::int64_t>(stamp);
    }
  }
  // The two clocks move together, except at a step. Keeping the old offset through the noise of
  // measuring keeps the gaps between the commands of different buffers exact.
  const std::int64_t known_ns = known_offset_ns;
  const std::int64_t change_ns = std::abs(offset_ns - known_ns);
  if (change_ns < 20'000 + best_width_ns) {
    return known_ns;
  }
  if (!has_its_own_clock()) {
    return std::nullopt;
  }
  if (known_ns != 0 && change_ns > 1'000'000 + best_width_ns) {
    record::warn(
        "clock_jump",
        "The wall clock, on which CUPTI stamps, was set during the run. Commands from just "
        "before are placed only roughly.");
  }
  return known_offset_ns = offset_ns;
}

}  // namespace kernlap::cuda_agent
