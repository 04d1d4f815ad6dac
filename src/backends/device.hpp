// A device on which benchmarks run. Back ends implement it, and the harness calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "kernlap/marker.hpp"

namespace kernlap::backends {

/// Where an API has a current device, this one is current while it lives.
class Device {
 public:
  /// How much to write in order to flush a device that does not tell its largest cache.
  static constexpr std::size_t usual_flush_bytes = std::size_t{128} << 20;

  virtual ~Device() = default;

  /// Places a marker after all work so far.
  [[nodiscard]] virtual Marker mark() const = 0;
  /// Writes more memory than the device's caches hold.
  virtual void flush_cache() = 0;
  /// Puts a command on the queue that is no kernel and has no effect, so that an agent sees the
  /// calling thread use it. A device may leave this out.
  virtual void touch_queue() {}

  int index = 0;
  std::string name;
  std::string driver;
  bool is_cpu = false;
  /// Whether its work is over when the benchmark's call returns, as no queue lies between.
  bool runs_in_the_call = false;
  std::int64_t resolution_ns = 1;
  /// Whether an agent can time each of its kernels. If not, the harness measures between markers.
  bool has_captured_kernels = false;
};

}  // namespace kernlap::backends
