// What is known of one variant of a kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/tuning/space.hpp"

namespace kernlap::bench::tuning {

/// Why a variant has no time. It is thrown as well as stored.
struct Fault {
  /// Journals hold these values: append, never renumber.
  enum class Cause {
    none,
    device,     ///< the worker could not open it, which is not the variant's fault
    build,      ///< the compiler refused it
    arguments,  ///< the settings do not fit the kernel
    limit,      ///< it exceeds a limit of the device
    launch,     ///< the driver reported an error
    crash,
    hang,
    overrun,  ///< it wrote past the end of a buffer
    wrong,    ///< its output is not the reference's
  };

  Cause cause = Cause::none;
  std::string message;
  std::string log;  ///< of the compiler

  explicit operator bool() const { return cause != Cause::none; }
};

struct Variant {
  Point point;
  Fault fault;
  std::string kernel;  ///< empty until it is built
  WorkSize local;      ///< as it was launched; empty where the driver chose

  std::vector<double> samples_ns;
  std::vector<double> host_samples_ns;
  double first_call_ns = 0;
  std::uint64_t batch = 1;
  bool uses_markers = false;
  std::string stopped_by;
  /// Without a reference: how its output differs from that of the first variant that ran.
  std::string difference;
  std::vector<std::string> notes;

  [[nodiscard]] bool is_measured() const { return !fault && !samples_ns.empty(); }
};

}  // namespace kernlap::bench::tuning
