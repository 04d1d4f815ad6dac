// Keeps track of the stretches of a run in which nothing was recorded, so that no reader takes them
// for idle time.
#pragma once

#include <cstdint>
#include <optional>

#include "collect/assembler.hpp"

namespace kernlap::collect {

/// Several causes may hold at once, such as a pause during a delay. A stretch lasts while any does.
class UnrecordedTime {
 public:
  UnrecordedTime(Assembler& assembler, std::int64_t run_start_ns)
      : assembler_(assembler), recorded_from_ns_(run_start_ns) {}

  void begin_cause(std::int64_t at_ns);
  /// When the last cause ends, the stretch goes into the trace.
  void end_cause(std::int64_t at_ns);

  /// The start of the stretch that is going on, if one is.
  [[nodiscard]] std::optional<std::int64_t> since_ns() const { return since_ns_; }

 private:
  Assembler& assembler_;
  std::int64_t recorded_from_ns_;  ///< the end of the last stretch, which the next may not overlap
  std::optional<std::int64_t> since_ns_;
  int causes_ = 0;
};

}  // namespace kernlap::collect
