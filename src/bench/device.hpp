#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kernlap/bench.hpp"

namespace kernlap::bench {

/// Where a benchmark runs. A CUDA or HIP device is current while this lives.
class Device {
 public:
  virtual ~Device() = default;

  /// After all work so far.
  [[nodiscard]] virtual Marker mark() const = 0;
  /// Writes more memory than the device's caches hold.
  virtual void flush_cache() = 0;

  Backend backend = Backend::cpu;
  int index = 0;
  std::string name;
  std::string driver;
  bool is_cpu = false;
  std::int64_t resolution_ns = 1;
  _cl_device_id* opencl_device = nullptr;
  _cl_context* opencl_context = nullptr;
  _cl_command_queue* opencl_queue = nullptr;
};

const char* to_string(Backend backend);

/// Both throw Error if the back end cannot be used here.
int device_count(Backend backend);
std::unique_ptr<Device> open_device(Backend backend, int index);
/// The device behind a queue of the user's, which has profiling.
std::unique_ptr<Device> device_of_queue(_cl_command_queue* queue);

}  // namespace kernlap::bench
