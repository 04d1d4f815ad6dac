// The members of an event in Chrome's JSON format, which PyTorch and XLA both write.
#pragma once

#include <string_view>

#include "import/json/record.hpp"

namespace kernlap::imports::json {

struct ChromeEvent {
  /// Flattened, a comparison with a short constant key takes two instructions.
  [[gnu::flatten]] explicit ChromeEvent(Value event) {
    for (const Value member : event) {
      const std::string_view key = member.key();
      if (key == "ph") {
        phase = member.text();
      } else if (key == "cat") {
        category = member.text();
      } else if (key == "name") {
        name = member.text();
      } else if (key == "pid") {
        pid = member;
      } else if (key == "tid") {
        tid = member;
      } else if (key == "ts") {
        start_us = member.text();
      } else if (key == "dur") {
        duration_us = member.text();
      } else if (key == "args") {
        arguments = member;
      }
    }
  }

  struct Times {
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
  };
  /// Empty if one is missing or no number.
  [[nodiscard]] std::optional<Times> times() const {
    const std::optional<std::int64_t> begin_ns = parse_microseconds(start_us);
    const std::optional<std::int64_t> length_ns = parse_microseconds(duration_us);
    if (!begin_ns || !length_ns) {
      return std::nullopt;
    }
    return Times{*begin_ns, *begin_ns + *length_ns};
  }

  std::string_view phase;
  std::string_view category;
  std::string_view name;
  Value pid;
  Value tid;
  std::string_view start_us;
  std::string_view duration_us;
  Value arguments;
};

}  // namespace kernlap::imports::json
