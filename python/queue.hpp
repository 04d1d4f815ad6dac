// Where a Python program's work runs, as kernlap/_queues.py has found it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "bench/device.hpp"
#include "kernlap/marker.hpp"

namespace kernlap::python {

/// A queue or a stream of any back end, or the CPU. It does not own the handle.
struct Queue {
  std::string backend;  ///< "cpu", or the name in a back end's descriptor
  std::uintptr_t handle = 0;
  /// Of a default stream, whose handle is the same on every device. Without it, such a stream is
  /// that of the calling thread's device.
  std::optional<int> device;

  [[nodiscard]] Marker mark() const;
  /// For the benchmark harness.
  [[nodiscard]] std::unique_ptr<bench::Device> open_device() const;
};

}  // namespace kernlap::python
