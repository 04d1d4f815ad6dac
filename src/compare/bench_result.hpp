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
  std::string stopped_by;  ///< "precision" or "time limit"
  std::optional<double> items;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::vector<std::string> notes;
};

struct BenchReport {
  Pairs context;  ///< the machine and the build
  std::vector<BenchResult> results;
};

}  // namespace kernlap::compare
