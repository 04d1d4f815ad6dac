// What the benchmark harness measured.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kernlap::compare {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct BenchResult {
  std::string name;    ///< "saxpy/n:1024", and for one of a call's kernels "gemm/n:64/[pack]"
  std::string family;  ///< "saxpy"
  Pairs axes;
  std::string kernel;  ///< empty for the whole call
  std::string backend;
  std::string device;
  std::string driver;
  bool device_is_cpu = false;  ///< a driver that shares the host's cores
  std::string error;
  std::string skipped;

  std::vector<double> samples_ns;  ///< of one call: on the device, or for CPU code on the host
  std::optional<double> host_ns;   ///< the median of a call with its wait
  std::optional<double> first_call_ns;
  std::uint64_t batch = 1;  ///< calls in a sample
  bool is_cold = false;
  /// "precision" or "time limit"; or "slower" for a variant that a search had no more use for.
  std::string stopped_by;
  std::optional<double> items;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::vector<std::string> notes;

  // Only for a variant of a source file.
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;  ///< empty where the driver chose
  std::string cause;                      ///< one word for `error` or `skipped`, such as "crash"
  std::string build_log;                  ///< of a build that failed
};

/// What a search found among the variants that do the same work on the same device.
struct TuningOutcome {
  std::string winner;  ///< the name of a result; empty if no variant was measured
  double median_ns = 0;
  Pairs defines;
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
  std::vector<std::string> ties;    ///< the results that were not shown to be slower
  std::string reference;            ///< what outputs were checked against; empty if nothing
  std::vector<std::string> rivals;  ///< all results of this search, with the winner and its ties
  std::uint64_t tried = 0;
  std::optional<std::uint64_t> variants;  ///< none if they are too many to count
  std::vector<std::string> notes;
};

struct BenchReport {
  Pairs context;  ///< the machine and the build
  std::vector<BenchResult> results;
  std::vector<TuningOutcome> outcomes;
};

}  // namespace kernlap::compare
