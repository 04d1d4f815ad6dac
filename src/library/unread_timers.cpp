#include "library/unread_timers.hpp"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/clock.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "library/event.hpp"
#include "record/writer.hpp"

namespace kernlap::library {
namespace {

/// Each timer holds two of the driver's events. Past this many, timers are counted as dropped.
constexpr std::size_t max_unread_timers = 65'536;

/// Timers by their number. A thread takes a timer out while it asks the driver about it, so no
/// lock is held inside the driver, and no timer is traced twice.
class TimerList {
 public:
  using Node = std::map<std::uint64_t, UnreadTimer>::node_type;

  /// False if the list is full.
  bool add(std::uint64_t number, UnreadTimer& timer) {
    const std::lock_guard lock(mutex_);
    if (timers_.size() >= max_unread_timers) {
      return false;
    }
    timers_.emplace(number, std::move(timer));
    return true;
  }

  Node take(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    return timers_.extract(number);
  }

  /// The oldest timer whose number is above `number`, if there is one.
  Node take_after(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    const auto next = timers_.upper_bound(number);
    return next != timers_.end() ? timers_.extract(next) : Node();
  }

  void put_back(Node node) {
    const std::lock_guard lock(mutex_);
    timers_.insert(std::move(node));
  }

  /// The last timer that trace_some_timers() looked at.
  std::atomic<std::uint64_t> last_visited = 0;

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, UnreadTimer> timers_;
};

/// Never destroyed. A forked child gets an empty list, as it cannot use its parent's events.
TimerList*& timer_list() {
  static TimerList* list = [] {
    base::on_fork(nullptr, nullptr, [] { timer_list() = new TimerList; });
    return new TimerList;
  }();
  return list;
}

constinit std::atomic<std::uint64_t> last_timer_number = 0;
constinit std::atomic<bool> has_exit_handler = false;

std::string missing_timer_message(const std::string& label, const std::string& cause) {
  return "The timer \"" + label + "\" is not in the trace: " + cause + '.';
}

/// Traces the timer, or warns that it has no time. False if its work has not ended yet.
bool try_to_trace(const UnreadTimer& timer) {
  try {
    timer.stop_event->require_clock_of(*timer.start_event);
    const std::optional<Duration> time = timer.stop_event->since_if_reached(*timer.start_event);
    if (!time) {
      return false;
    }
    timer.stop_event->record(*timer.start_event, timer.label, *time, timer.stop_tick);
  } catch (const std::exception& error) {
    record::warn(timer_missing_code, missing_timer_message(timer.label, error.what()));
  }
  return true;
}

/// Goes round the list, from where the last call ended, until it has met two unfinished timers. So
/// the cost of a stop does not grow with the list, and a stalled queue holds no other queue's up.
void trace_some_timers() {
  TimerList& list = *timer_list();
  for (int unfinished = 0; unfinished < 2;) {
    TimerList::Node node = list.take_after(list.last_visited);
    list.last_visited = node ? node.key() : 0;
    if (!node) {
      return;
    }
    if (!try_to_trace(node.mapped())) {
      list.put_back(std::move(node));
      ++unfinished;
    }
  }
}

/// Looks at every timer once. Returns the labels of the unfinished ones that were stopped from
/// `first_tick` on.
std::vector<std::string> trace_all_ended_timers(record::Ticks first_tick, bool submits_work) {
  TimerList& list = *timer_list();
  std::vector<std::string> unfinished;
  std::uint64_t number = 0;
  while (TimerList::Node node = list.take_after(number)) {
    number = node.key();
    const UnreadTimer& timer = node.mapped();
    if (try_to_trace(timer)) {
      continue;
    }
    if (timer.stop_tick >= first_tick) {
      unfinished.push_back(timer.label);
      if (submits_work) {
        timer.stop_event->submit();
      }
    }
    list.put_back(std::move(node));
  }
  return unfinished;
}

void trace_timers_at_exit() {
  // The destructor of a global object may stop one more timer, which then needs a new handler.
  has_exit_handler = false;
  try {
    if (record::is_recording()) {
      for (const std::string& label : trace_unread_timers(record::no_ticks, unread_timer_grace)) {
        record::warn(timer_missing_code, unfinished_timer_message(label));
      }
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, at exit
  }
}

}  // namespace

void keep_unread_timer(UnreadTimer timer) {
  trace_some_timers();
  const std::uint64_t number = ++last_timer_number;
  const detail::Event& stop = *timer.stop_event;
  if (!timer_list()->add(number, timer)) {
    record::runtime->count_dropped(0, 1);
    return;
  }
  stop.unread_timer = number;
  // The driver has started by now, so this handler runs before the driver's own. Without agents,
  // only a Recorder records, and its end looks at the list.
  if (base::has_agents && !has_exit_handler.exchange(true)) {
    std::atexit(trace_timers_at_exit);
  }
}

void trace_timer_if_ended(const detail::Event& stop) noexcept {
  try {
    TimerList::Node node = timer_list()->take(stop.unread_timer);
    if (node && !try_to_trace(node.mapped())) {
      timer_list()->put_back(std::move(node));
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory
  }
}

std::vector<std::string> trace_unread_timers(record::Ticks first_tick,
                                             std::chrono::nanoseconds time_limit) {
  const std::int64_t deadline_ns = base::monotonic_ns() + time_limit.count();
  std::vector<std::string> unfinished = trace_all_ended_timers(first_tick, time_limit.count() > 0);
  while (!unfinished.empty() && base::monotonic_ns() < deadline_ns) {
    // Unlike a sleep, this is no cancellation point, and destructors come through here.
    std::atomic<std::uint32_t> never_changed = 0;
    base::wait_on(never_changed, 0, std::chrono::milliseconds(1));
    unfinished = trace_all_ended_timers(first_tick, false);
  }
  return unfinished;
}

std::string unfinished_timer_message(const std::string& label) {
  return missing_timer_message(label,
                               "its work had failed, or had not ended when the recording did. Read "
                               "the timer, or wait for its queue, before the end");
}

}  // namespace kernlap::library
