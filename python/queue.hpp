// Where a Python program's work runs, as kernlap/_queues.py has found it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "bench/device.hpp"
#include "kernlap/marker.hpp"

namespace kernlap::python {

/// An OpenCL queue, a CUDA or HIP stream, or the CPU. It does not own the handle.
struct Queue {
  std::string backend;  ///< "cpu", "opencl", "cuda" or "hip"
  std::uintptr_t handle = 0;
  /// Of a default stream, whose handle is the same on every device. Without it, such a stream is
  /// that of the calling thread's device.
  std::optional<int> device;

  [[nodiscard]] Marker mark() const;
  /// For the benchmark harness.
  [[nodiscard]] std::unique_ptr<bench::Device> open_device() const;
};

}  // namespace kernlap::python
