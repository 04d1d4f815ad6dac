// A process that builds and runs variants for the search. The search itself never loads a driver,
// so no variant can take it down.
#pragma once

#include <chrono>
#include <memory>

#include "backends/descriptor.hpp"
#include "base/worker_process.hpp"
#include "bench/tuning/output_check.hpp"
#include "bench/tuning/plan.hpp"
#include "bench/tuning/variant.hpp"

namespace kernlap::bench::tuning {

struct Request;

struct WorkerSetup {
  const Plan* plan;
  const backends::Descriptor* backend;  ///< it has a source language, and devices for the harness
  int device_index = 0;
  bool is_cold = false;
  bool only_builds = false;  ///< then it can do without a device, if the compiler can
};

struct DeviceFacts {
  int device_count = 0;  ///< of the back end
  std::string name;
  std::string driver;
  bool is_cpu = false;
  std::int64_t resolution_ns = 1;
};

struct BuiltVariant {
  std::string kernel;
  WorkSize local;
};

struct FirstCall {
  double host_ns = 0;
  std::vector<Output> outputs;
};

/// Each time is for one call.
struct Sample {
  double ns = 0;
  double host_ns = 0;
  bool uses_markers = false;
};

/// Starts its process when it is needed, and again after a fault that may have damaged it. Every
/// function that waits throws a Fault. A request and its `await` are apart so that several workers
/// can be busy at once; answers come in the order of the requests.
class Worker {
 public:
  using Limit = std::chrono::nanoseconds;

  explicit Worker(const WorkerSetup& setup) : setup_(setup) {}

  DeviceFacts describe();
  /// The variant stays ready to run until forget() or a fault.
  void request_build(const Point& point);
  BuiltVariant await_build(Limit limit);
  /// Fills the buffers anew, runs the variant once, and fetches what it may have written.
  void request_first_call(const Point& point);
  FirstCall await_first_call(Limit limit);
  Sample sample(const Point& point, std::uint64_t calls, Limit limit);

  /// Frees all variants and their buffers. It does not wait.
  void forget();
  /// Ends the process.
  void stop();
  /// Whether the process that was started last has run more than one variant, so that a crash may
  /// be due to what an earlier one damaged.
  [[nodiscard]] bool has_run_others() const { return first_calls_ > 1; }

 private:
  void send(const Request& request);
  /// `activity` is "it" or "its build".
  std::vector<std::byte> receive(Limit limit, const char* activity);
  std::vector<std::byte> receive_reply(Limit limit, const char* activity);

  WorkerSetup setup_;
  std::unique_ptr<base::WorkerProcess> process_;
  int unanswered_ = 0;
  int first_calls_ = 0;
};

}  // namespace kernlap::bench::tuning
