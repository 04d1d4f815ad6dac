// The line of progress that long commands show.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace kernlap::base {

/// Shows on the standard error what a command is doing, and for how long it has done so, as in
/// "Reading: 42% (3s)". It appears after half a second, and only on a terminal. A thread of its own
/// draws it, so it also moves during work that cannot tell how far it has come. Nothing else may
/// write to the terminal until wipe() or the destructor has removed it.
class ProgressLine {
 public:
  explicit ProgressLine(std::string activity);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  /// The share of the work that is done, from 0 to 1. This is a single store.
  void update(double share) { share_.store(share, std::memory_order_relaxed); }
  /// Goes on to another activity, whose share is not known until the next update().
  void begin(std::string activity);
  /// Removes the line for good.
  void wipe();

 private:
  static constexpr double unknown_share = -1;

  void draw_until_wiped();
  [[nodiscard]] std::string text(std::chrono::seconds elapsed) const;

  std::atomic<double> share_ = unknown_share;
  std::mutex mutex_;
  std::condition_variable wiped_;
  std::string activity_;   ///< guarded by mutex_
  bool is_wiped_ = false;  ///< guarded by mutex_
  std::thread drawer_;
};

}  // namespace kernlap::base
