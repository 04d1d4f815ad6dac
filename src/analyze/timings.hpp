// What a comparison needs of one run, from whichever kind of file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

struct Timing {
  std::optional<double> ns;     ///< the typical time
  std::optional<double> noise;  ///< how much it varied within the run, as a share
  std::optional<std::uint64_t> launches;
  bool is_on_cpu_device = false;
  std::string problem;  ///< why there is no time
};

struct RunTimings {
  std::map<std::string, Timing> by_name;
  std::optional<Timing> wall;     ///< of the whole program, where the file is a whole trace
  std::set<std::string> devices;  ///< each with its driver
  std::vector<std::string> warnings;
};

/// Kernels of one name are one entry, whatever their source or device.
RunTimings timings_of(const Summary& summary);

/// Reads a trace, or JSON from kernlap's harness, Google Benchmark or nvbench. Throws Error.
RunTimings read_timings(const std::string& path);

}  // namespace kernlap::analyze
