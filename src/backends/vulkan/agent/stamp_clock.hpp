// Turns a device's stamps, which are ticks of any length in a counter that wraps, into nanoseconds.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <optional>

namespace kernlap::vulkan_agent {

/// For one thread at a time.
class StampClock {
 public:
  StampClock() = default;
  /// `calibrate` is null if the driver cannot read its clock and the host's together.
  StampClock(VkDevice device, float period_ns, std::uint32_t valid_bits,
             PFN_vkGetCalibratedTimestampsEXT calibrate);

  /// Call it before converting stamps that have just been read, with any one of them.
  void catch_up(std::uint64_t recent_stamp, std::int64_t now_ns);

  /// The time on a clock that runs as the device's does, never wraps, and is far above 0.
  [[nodiscard]] std::uint64_t to_device_ns(std::uint64_t stamp) const {
    return ticks_to_ns(ticks_since_origin(stamp));
  }

  /// What to add to such a time to get the host's, if the driver has told.
  [[nodiscard]] std::optional<std::int64_t> host_offset_ns() const { return host_offset_ns_; }
  /// For a driver whose calibration has turned out wrong.
  void stop_calibrating();

 private:
  /// The stamp is taken to lie less than one turn of the counter before `latest_ticks_`.
  [[nodiscard]] std::int64_t ticks_since_origin(std::uint64_t stamp) const {
    const std::uint64_t age = (latest_ticks_ - (stamp - origin_)) & mask_;
    return static_cast<std::int64_t>(latest_ticks_ - age);
  }
  [[nodiscard]] std::uint64_t ticks_to_ns(std::int64_t ticks) const {
    constexpr std::uint64_t origin_ns = std::uint64_t{1} << 50;
    constexpr double far_ns = 0x1p60;
    const double ns = static_cast<double>(ticks) * period_ns_;
    return ns > -far_ns && ns < far_ns ? origin_ns + static_cast<std::int64_t>(ns) : 0;
  }
  void renew_calibration();

  VkDevice device_ = VK_NULL_HANDLE;
  PFN_vkGetCalibratedTimestampsEXT calibrate_ = nullptr;
  double period_ns_ = 1;
  std::uint64_t mask_ = ~std::uint64_t{0};

  std::uint64_t origin_ = 0;        ///< the first stamp that was seen
  std::uint64_t latest_ticks_ = 0;  ///< since the origin; no stamp so far can be later
  // A recent stamp, and about when it was written. They tell how often the counter has wrapped.
  std::int64_t anchor_ticks_ = 0;
  std::optional<std::int64_t> anchor_ns_;

  std::optional<std::int64_t> host_offset_ns_;
  std::int64_t calibrated_at_ns_ = 0;
};

}  // namespace kernlap::vulkan_agent
