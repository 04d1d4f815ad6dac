// What a comparison needs of one run, from whichever kind of file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::compare {

struct Timing {
  std::optional<double> ns;     ///< the typical time
  std::optional<double> noise;  ///< how much it varied within the run, as a share
  std::optional<std::uint64_t> launches;
  bool is_on_cpu_device = false;
  std::string problem;  ///< why there is no time
  /// `ns` is the median unless this is set. The two below let a comparison pick one for both sides.
  bool is_mean = false;
  std::optional<double> median_ns;
  std::optional<double> mean_ns;
};

struct RunTimings {
  std::map<std::string, Timing> by_name;
  std::optional<Timing> wall;     ///< of the whole program, where the file is a whole trace
  std::set<std::string> devices;  ///< each with its driver
  std::vector<std::string> warnings;
};

/// Kernels of one name are one entry, whatever their source or device.
RunTimings timings_of(const analyze::TraceSummary& summary);

/// Reads a trace, or JSON from kernlap's harness, Google Benchmark or nvbench. Throws Error.
RunTimings read_timings(const std::string& path);

/// Reads the files of one side. A trace and its copy are one run, and so are the ranks of one job,
/// which share their luck. Throws Error.
std::vector<RunTimings> read_runs(const std::vector<std::string>& files);

}  // namespace kernlap::compare
