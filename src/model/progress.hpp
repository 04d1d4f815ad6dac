// Describes how a recording stands: its time, its losses and its warnings. Each Progress replaces
// the one before it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"

namespace kernlap::model {

/// A warning from the recording side. Scripts may rely on `code`; `message` is for people.
struct Notice {
  std::string code;
  std::string message;

  bool operator==(const Notice&) const = default;
};

/// Keeps the first few messages of each code, once each.
inline void add_notice(std::vector<Notice>& notices, const Notice& notice) {
  constexpr std::size_t most_in_all = 256;
  constexpr std::ptrdiff_t most_of_a_code = 8;
  if (notices.size() < most_in_all &&
      std::ranges::count(notices, notice.code, &Notice::code) < most_of_a_code &&
      std::ranges::count(notices, notice) == 0) {
    notices.push_back(notice);
  }
}

/// How a device's clock was laid onto the host's.
struct ClockFit {
  Id device = 0;
  std::uint64_t commands = 0;       ///< how many the fit rests on
  std::int64_t offset_ns = 0;       ///< host minus device, at the latest command
  double drift_ppm = 0;             ///< above 0 where the device's clock runs fast
  std::int64_t uncertainty_ns = 0;  ///< how far a placement may be off, at the loosest
  std::uint64_t jumps = 0;
  std::uint64_t moved = 0;  ///< commands moved off the fitted line to keep them in causal order

  bool operator==(const ClockFit&) const = default;
};

/// Commands that were enqueued and have not ended, so that no batch holds them yet.
struct InFlight {
  Site site;
  std::uint64_t count = 0;

  bool operator==(const InFlight&) const = default;
};

struct Progress {
  std::int64_t now_ns = missing;  ///< once `ended`, when the program did
  bool ended = false;
  std::optional<std::int64_t> exit_status;  ///< as a shell reports it
  std::uint64_t dropped_kernels = 0;        ///< launches that were seen, but are in no batch
  std::uint64_t dropped_others = 0;         ///< likewise, events of other kinds
  std::optional<std::int64_t> cost_ns;      ///< an estimate of the time added to the program
  std::vector<InFlight> in_flight;
  std::vector<ClockFit> clocks;
  std::vector<Notice> notices;
  bool partial = false;  ///< filters, a delay, a duration or a pause left something out on purpose
  /// Set while nothing is being recorded, and no Span of Kind::unrecorded says so yet: during a
  /// delay or a pause, after a duration, and past the size cap. The stretch lasts until `now_ns`.
  std::optional<std::int64_t> unrecorded_since_ns;

  bool operator==(const Progress&) const = default;
};

}  // namespace kernlap::model
