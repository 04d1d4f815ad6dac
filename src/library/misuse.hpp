// What timers and instruments say when they cannot answer.
#pragma once

#include <string>

#include "base/library.hpp"
#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"

namespace kernlap::library {

inline constexpr const char* nothing_is_captured =
    !base::has_agents
        ? "kernels are captured only on Linux; here, time them with markers"
        : "no call of a device's API passes through kernlap: there was none, the first came before "
          "kernlap::capture_kernels(), or the API's loader has no layers (then use kernlap run)";

inline void require_timer_start(bool has_started, const std::string& label) {
  if (!has_started) {
    throw Error("the timer \"" + base::printable(label) +
                "\" was never started; call start() first");
  }
}

inline void require_start(bool is_running, const std::string& id) {
  if (!is_running) {
    throw Error("the instrument " + id + " was stopped without a start");
  }
}

inline void require_iteration(bool has_iteration, const std::string& id) {
  if (!has_iteration) {
    throw Error("the instrument " + id +
                " has measured nothing yet; call start() and stop() first");
  }
}

}  // namespace kernlap::library
