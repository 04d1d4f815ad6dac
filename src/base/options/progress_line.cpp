#include "base/options/progress_line.hpp"

#include <cstdio>
#include <utility>

#include "base/clock.hpp"
#include "base/terminal.hpp"

namespace kernlap::base {

ProgressLine::ProgressLine(std::string activity)
    : activity_(std::move(activity)), next_ns_(base::monotonic_ns() + 500'000'000) {}

void ProgressLine::update(double share) {
  if (const std::int64_t now_ns = base::monotonic_ns(); now_ns >= next_ns_) {
    next_ns_ = now_ns + 100'000'000;
    is_shown_ = base::is_terminal(stderr);
    if (is_shown_) {
      std::fprintf(stderr, "\r%s: %d%%\x1b[K", activity_.c_str(), static_cast<int>(100 * share));
    }
  }
}

void ProgressLine::wipe() {
  if (std::exchange(is_shown_, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

}  // namespace kernlap::base
