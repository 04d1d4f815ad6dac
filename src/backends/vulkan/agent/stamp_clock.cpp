#include "backends/vulkan/agent/stamp_clock.hpp"

#include <array>

namespace kernlap::vulkan_agent {

StampClock::StampClock(VkDevice device, float period_ns, std::uint32_t valid_bits,
                       PFN_vkGetCalibratedTimestampsEXT calibrate)
    : device_(device),
      calibrate_(calibrate),
      period_ns_(period_ns),
      mask_(valid_bits < 64 ? (std::uint64_t{1} << valid_bits) - 1 : ~std::uint64_t{0}) {}

void StampClock::catch_up(std::uint64_t recent_stamp, std::int64_t now_ns) {
  if (!anchor_ns_) {
    origin_ = recent_stamp;
    anchor_ns_ = now_ns;
  }
  // The anchor was read some time after it was written, so an eighth of a turn is allowed for that.
  const double elapsed_ticks = static_cast<double>(now_ns - *anchor_ns_) / period_ns_;
  latest_ticks_ = anchor_ticks_ + static_cast<std::int64_t>(elapsed_ticks) + (mask_ / 8);
  anchor_ticks_ = ticks_since_origin(recent_stamp);
  anchor_ns_ = now_ns;

  // Clocks drift apart by a few microseconds in this time.
  constexpr std::int64_t calibration_life_ns = 100'000'000;
  if (calibrate_ != nullptr &&
      (!host_offset_ns_ || now_ns - calibrated_at_ns_ > calibration_life_ns)) {
    calibrated_at_ns_ = now_ns;
    renew_calibration();
  }
}

void StampClock::renew_calibration() {
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
  constexpr std::array<VkCalibratedTimestampInfoEXT, 2> clocks{
      {{type, nullptr, VK_TIME_DOMAIN_DEVICE_EXT},
       {type, nullptr, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}}};
  // A thread that is preempted between the two readings gets a loose pair, and tries again.
  constexpr std::uint64_t tight_ns = 20'000;
  std::uint64_t best_deviation_ns = ~std::uint64_t{0};
  for (int attempt = 0; attempt < 3 && best_deviation_ns > tight_ns; ++attempt) {
    std::array<std::uint64_t, 2> readings{};
    std::uint64_t deviation_ns = 0;
    if (calibrate_(device_, 2, clocks.data(), readings.data(), &deviation_ns) != VK_SUCCESS) {
      return;
    }
    if (deviation_ns < best_deviation_ns) {
      best_deviation_ns = deviation_ns;
      host_offset_ns_ = static_cast<std::int64_t>(readings[1] - to_device_ns(readings[0]));
    }
  }
}

void StampClock::stop_calibrating() {
  calibrate_ = nullptr;
  host_offset_ns_.reset();
}

}  // namespace kernlap::vulkan_agent
