#include "base/options/progress_line.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/process.hpp"
#include "base/terminal.hpp"
#include "base/thread.hpp"

namespace kernlap::base {

ProgressLine::ProgressLine(std::string activity) : activity_(std::move(activity)) {
  if (!is_terminal(stderr) || variable("TERM") == "dumb") {
    return;
  }
  try {
    with_signals_blocked([this] { drawer_ = std::thread([this] { draw_until_wiped(); }); });
  } catch (const std::system_error&) {
    is_wiped_ = true;  // The work matters more than its line, so it goes on without one.
  }
}

void ProgressLine::begin(std::string activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = std::move(activity);
  update(unknown_share);
}

void ProgressLine::wipe() {
  if (!drawer_.joinable()) {
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    is_wiped_ = true;
  }
  wiped_.notify_one();
  drawer_.join();
}

std::string ProgressLine::text(std::chrono::seconds elapsed) const {
  const double share = share_.load(std::memory_order_relaxed);
  const std::string done = share < 0 ? "" : fmt::format(": {}%", static_cast<int>(100 * share));
  const std::string line = fmt::format("{}{} ({}s)", activity_, done, elapsed.count());
  // A line that wraps could not be drawn over.
  return line.substr(0, terminal_size(stderr).columns - 1);
}

void ProgressLine::draw_until_wiped() {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  std::string shown;
  std::unique_lock lock(mutex_);
  for (auto pause = 500ms; !wiped_.wait_for(lock, pause, [&] { return is_wiped_; });
       pause = 200ms) {
    const auto elapsed = std::chrono::steady_clock::now() - began;
    std::string line = text(std::chrono::duration_cast<std::chrono::seconds>(elapsed));
    if (line != shown && is_in_foreground(stderr)) {
      shown = std::move(line);
      std::fprintf(stderr, "\r%s\x1b[K", shown.c_str());
    }
  }
  if (!shown.empty() && is_in_foreground(stderr)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

}  // namespace kernlap::base
