// Lays the runs of several hosts onto one axis of time: the monotonic clock of the first run's
// host.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/catalog.hpp"
#include "model/event.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::imports {

/// Hosts are aligned by their wall clocks. Runs on one host keep their exact distance.
class TimeAxis {
 public:
  /// Returns what to add to the run's times. A run may be added more than once.
  std::int64_t add(const model::Run& run);
  /// When the earliest run started.
  [[nodiscard]] std::int64_t start_ns() const { return start_ns_; }

 private:
  std::map<std::string, std::int64_t> boot_unix_ns_;  ///< by boot and host
  std::optional<std::int64_t> first_boot_unix_ns_;
  std::int64_t start_ns_ = model::time_limit_ns;
};

/// A missing time stays missing, and any other stays within the limits of times.
std::int64_t shifted(std::int64_t time_ns, std::int64_t shift_ns);
void shift(model::Batch& batch, std::int64_t shift_ns);
void shift(model::StoredTotals& totals, std::int64_t shift_ns);

}  // namespace kernlap::imports
