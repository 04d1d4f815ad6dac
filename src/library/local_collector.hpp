// The collector inside the process. It runs while anything subscribes to it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "model/sink.hpp"
#include "record/ticks.hpp"

namespace kernlap::library {

class LocalCollector;

/// A moment, as both the rings and the sinks tell time.
struct Moment {
  record::Ticks tick = record::no_ticks;
  std::int64_t ns = 0;
  std::uint64_t pause_switches = 0;  ///< pauses and resumptions so far; odd during a pause
};

/// Whether recording was paused at any time from one moment to a later one.
inline bool was_paused_between(const Moment& from, const Moment& to) {
  return from.pause_switches % 2 == 1 || to.pause_switches != from.pause_switches;
}

/// Gives a sink all that this process records from now on. The sink is called on any thread, but on
/// one at a time. In a forked child a subscription is idle. A failure throws Error.
class Subscription {
 public:
  explicit Subscription(model::Sink& sink);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription();

  /// Orders exactly against the times of events.
  [[nodiscard]] Moment now() const;

  /// Gives the sink all that has ended, having waited for the commands that were enqueued between
  /// two moments. Returns whether any back end is captured.
  bool synchronize(Moment from = {}, Moment to = {}) const;
  /// Calls `use` while nothing calls the sink.
  void exclusively(const std::function<void()>& use) const;
  /// Gives the sink the rest, and a Progress that has ended.
  void finish();

 private:
  void join();
  /// With the lock on the current collector held.
  void leave();

  model::Sink& sink_;
  std::shared_ptr<LocalCollector> collector_;
};

}  // namespace kernlap::library
