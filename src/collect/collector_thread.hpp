// Runs a Collector in the background, for `kernlap run` and for a program that records itself.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "collect/collector.hpp"

namespace kernlap::collect {

/// The thread takes none of the program's signals. If the collector fails, or the thread cannot be
/// started, the collector stays idle from then on, error() says why, and the program runs on.
class CollectorThread {
 public:
  explicit CollectorThread(Collector& collector);
  CollectorThread(const CollectorThread&) = delete;
  CollectorThread& operator=(const CollectorThread&) = delete;
  ~CollectorThread() { stop(); }

  /// Waits for the thread to end. The collector is then the caller's alone.
  void stop();

  /// Calls `use` while nothing else uses the collector or its sink.
  void exclusively(const std::function<void()>& use);

  // These three are for use inside exclusively(), or after stop().

  /// Calls `work` unless the collector has failed. If it throws, the collector has failed.
  void attempt(const std::function<void()>& work);
  /// Leaves the collector idle from now on.
  void fail(std::string reason) { error_ = std::move(reason); }
  /// Empty unless the collector has failed.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void run();

  Collector& collector_;
  std::mutex mutex_;
  std::string error_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace kernlap::collect
