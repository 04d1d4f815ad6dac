// What a comparison needs of one run, from whichever kind of file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compare/inputs/estimates.hpp"
#include "compare/metric.hpp"

namespace kernlap::analyze {
struct TraceSummary;
}

namespace kernlap::compare {

/// How far two runs of the same code are taken to lie apart at most, where there is no second run
/// to show it. Whatever shares the host's cores with other programs drifts far more.
inline constexpr double usual_drift = 0.03;
inline constexpr double host_drift = 0.25;
inline constexpr double cpu_device_drift = 0.45;

/// The figures of one metric.
struct Timing {
  std::optional<Estimate> median;
  std::optional<Estimate> mean;
  std::optional<Estimate> p95;
  std::optional<Estimate> p99;
  bool leads_with_mean = false;
  /// The mean is compared only where the other side has no median.
  bool mean_is_spare = false;
  /// Of a kernel. Between runs of equal launches, each slice holds the same work as its twin.
  std::vector<Slice> slices;
  double resolution_ns = 0;  ///< what the clock's steps may add to one sample, or take from it
  double drift = usual_drift;
};

enum class Outcome : std::uint8_t {
  timed,
  untimed,  ///< it ran, but has no valid time
  skipped,
  failed,
};

/// Where a name tells on which of several devices a benchmark ran, as in "copy Device=4 N=8".
struct DeviceTag {
  std::size_t position = 0;  ///< of the number in the name
  std::string number;
  std::string model;
};

/// A kernel, an operator or a benchmark in one run.
struct Subject {
  Outcome outcome = Outcome::timed;
  std::string cause;  ///< of any other outcome: "it failed: no data"
  std::map<Metric, Timing> timings;
  std::optional<double> launches;  ///< in a trace; of an operator, its calls
  std::optional<DeviceTag> device;
  /// What tells a kernel from others of its name: the options of its build, and the like.
  std::string variant;
};
using Subjects = std::map<std::string, Subject>;

/// One place in the tree of a framework's operators. A parent comes before its children.
struct OperatorNode {
  std::string name;
  std::optional<std::size_t> parent;
  double calls = 0;
  double own_ns = 0;  ///< the device time of what it enqueued itself
  double own_launches = 0;
};

/// The parts of a whole trace that are compared beside its kernels, in the order of their listing.
enum class Part : std::uint8_t { wall, step, kernels, transfers, idle };

/// What only a trace tells.
struct TraceFacts {
  bool is_from_program = false;   ///< kernlap recorded it, so its wall time is a whole program's
  bool has_all_launches = false;  ///< of that program, and not a window of them
  std::size_t ranks = 1;
  double steps = 0;  ///< of all ranks together
  std::optional<std::int64_t> exit_status;
  std::map<Part, Timing> parts;  ///< for one rank, as means
  /// For a name that several kernels share, each of them by its Subject::variant.
  std::map<std::string, Subjects> variants;
  std::vector<OperatorNode> operators;
  double device_ns = 0;  ///< of all kernels, and of the transfers in zones that also launch some
  double launches = 0;
  double resolution_ns = 0;
  double drift = usual_drift;
};

struct RunTimings {
  std::string source;  ///< its file, or the command that made it
  Subjects by_name;
  std::optional<TraceFacts> trace;
  std::set<std::string> devices;  ///< each with its driver
  std::vector<std::string> warnings;

  /// Takes the benchmarks of a file, in its order. Those that share a name are numbered.
  void add_benchmarks(std::vector<std::pair<std::string, Subject>> benchmarks);
};
using Runs = std::vector<RunTimings>;

RunTimings timings_of(const analyze::TraceSummary& summary);

/// Parses JSON from kernlap's harness, Google Benchmark or nvbench. Throws an Error that begins
/// with `source`, also if it holds nothing to compare.
RunTimings parse_results(std::string_view bytes, const std::string& source);

/// Reads the traces and results of one side. A trace and its copy are one run, and so are the ranks
/// of one job, which share their luck. Throws Error.
Runs read_runs(const std::vector<std::string>& files);

}  // namespace kernlap::compare
