// The sorts of time that a file may hold. One is only ever compared with its like.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kernlap::compare {

/// The first of these that both sides hold gives a row its main figure.
enum class Metric : std::uint8_t {
  gpu,        ///< on the device, by its own stamps
  manual,     ///< whatever the benchmark chose to time
  cold,       ///< on the device, after its cache was flushed
  batch,      ///< on the device, for each of many launches in a row
  real,       ///< on the host's wall clock
  cold_real,  ///< likewise, after the cache was flushed
  cpu,        ///< the processor time of the process
};

/// As the JSON has it: "cold_real".
std::string_view to_string(Metric metric);
/// As a sentence has it: "cold GPU time".
std::string_view describe(Metric metric);

/// The values of --metric.
std::vector<std::string> metric_choices();
/// The metrics that a value of --metric stands for, the most fitting first. Throws Error.
std::vector<Metric> metrics_named(std::string_view choice);

}  // namespace kernlap::compare
