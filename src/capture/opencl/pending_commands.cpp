#include "capture/opencl/pending_commands.hpp"

#include <algorithm>
#include <cstddef>

#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

/// Releasing an event can run the program's callbacks, which may call back into the layer.
KERNLAP_FAST_THREAD_LOCAL bool is_harvesting = false;

cl_ulong stamp(cl_event event, cl_profiling_info which) {
  cl_ulong value = 0;
  return next.clGetEventProfilingInfo(event, which, sizeof value, &value, nullptr) == CL_SUCCESS
             ? value
             : 0;
}

}  // namespace

/// Gathers ended commands into records.
class PendingCommands::Harvest {
 public:
  /// Its own time is measured if `weight` is not 0, and stands for that many harvests.
  Harvest(PendingCommands& owner, std::int64_t weight)
      : owner_(owner), weight_(weight), began_(weight != 0 ? record::now() : 0) {
    is_harvesting = true;
  }
  Harvest(const Harvest&) = delete;
  Harvest& operator=(const Harvest&) = delete;
  ~Harvest() { is_harvesting = false; }

  /// False if the command has not ended, or cannot be recorded now. Else it is the harvest's.
  bool take(const Pending& command) {
    cl_int status = CL_COMPLETE;
    if (is_blocked_ || next.clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                           sizeof status, &status, nullptr) != CL_SUCCESS) {
      status = is_blocked_ ? CL_QUEUED : CL_INVALID_EVENT;
    }
    if (status > CL_COMPLETE) {
      return false;
    }
    record::Completion& entry = record_.entries[count_];
    entry = {command.queue, command.sequence, {}};
    if (status != CL_COMPLETE) {
      failures_ |= 1U << count_;
    } else if (command.has_stamps) {
      entry.stamps = {stamp(command.event, CL_PROFILING_COMMAND_QUEUED),
                      stamp(command.event, CL_PROFILING_COMMAND_SUBMIT),
                      stamp(command.event, CL_PROFILING_COMMAND_START),
                      stamp(command.event, CL_PROFILING_COMMAND_END)};
    }
    taken_[count_] = command;
    if (++count_ == taken_.size()) {
      write();
    }
    return true;
  }

  /// Returns the tick of the last record, or 0.
  std::int64_t finish() {
    if (count_ != 0 && !is_blocked_) {
      write();
    }
    // Their stamps will still be there when the ring has room again.
    for (std::uint32_t index = 0; index < count_; ++index) {
      owner_.unordered_.push_back(taken_[index]);
    }
    return observed_;
  }

  [[nodiscard]] bool is_blocked() const { return is_blocked_; }

 private:
  void write() {
    const std::size_t bytes =
        offsetof(record::Completions, entries) + (count_ * sizeof(record::Completion));
    record_.header = record::header(record::Type::completions, bytes, failures_);
    record_.observed = observed_ = record::now();
    record_.spent = (observed_ - began_) * weight_;
    began_ = observed_;
    if (record::is_recording() && !record::try_write(record::this_writer(), record_, bytes)) {
      is_blocked_ = true;
      return;
    }
    for (std::uint32_t index = 0; index < count_; ++index) {
      next.clReleaseEvent(taken_[index].event);
    }
    owner_.harvested_.store(owner_.harvested_.load(std::memory_order_relaxed) + count_,
                            std::memory_order_release);
    count_ = failures_ = 0;
  }

  PendingCommands& owner_;
  std::int64_t weight_;
  std::int64_t began_;
  std::int64_t observed_ = 0;
  std::uint32_t count_ = 0;
  std::uint32_t failures_ = 0;
  bool is_blocked_ = false;
  record::Completions record_;
  std::array<Pending, std::tuple_size_v<decltype(record_.entries)>> taken_;
};

bool PendingCommands::surely_empty() {
  const std::lock_guard lock(inbox_lock_);
  return empty();
}

bool PendingCommands::lock_for(Occasion occasion) {
  if (is_harvesting) {
    return false;
  }
  if (occasion == Occasion::wait || occasion == Occasion::finish) {
    harvest_lock_.lock();
    return true;
  }
  // The holder may be waiting for a lock that the driver took before it ran this callback.
  for (int attempts = occasion == Occasion::callback ? 100 : 0; !harvest_lock_.try_lock();
       --attempts) {
    if (attempts == 0) {
      return false;
    }
    std::this_thread::yield();
  }
  return true;
}

std::size_t PendingCommands::take_inbox() {
  if (2 * first_ordered_ >= ordered_.size()) {
    ordered_.erase(ordered_.begin(),
                   ordered_.begin() + static_cast<std::ptrdiff_t>(first_ordered_));
    first_ordered_ = 0;
  }
  {
    const std::lock_guard lock(inbox_lock_);
    if (ordered_.empty() && !inbox_is_mixed_) [[likely]] {
      ordered_.swap(inbox_);
      return ordered_.size();
    }
    taken_.swap(inbox_);
    inbox_is_mixed_ = false;
  }
  const std::size_t count = taken_.size();
  for (const Pending& command : taken_) {
    if (command.in_order) {
      ordered_.push_back(command);
    } else {
      unordered_.push_back(command);
    }
  }
  taken_.clear();
  return count;
}

/// Goes round the list, and stops after `patience` commands that have not ended.
[[gnu::noinline]] void PendingCommands::scan_unordered(Harvest& harvest, std::size_t patience) {
  for (std::size_t left = unordered_.size(); left > 0 && patience > 0 && !harvest.is_blocked();
       --left) {
    const Pending command = unordered_.front();
    unordered_.pop_front();
    if (!harvest.take(command)) {
      unordered_.push_back(command);
      --patience;
    }
  }
}

[[gnu::noinline]] void PendingCommands::take_named(Harvest& harvest,
                                                   std::span<const cl_event> ended) {
  for (std::size_t index = ended.size(); index-- > 0 && !unordered_.empty();) {
    const auto found = std::find_if(unordered_.rbegin(), unordered_.rend(),
                                    [&](const Pending& it) { return it.event == ended[index]; });
    if (found != unordered_.rend() && harvest.take(*found)) {
      unordered_.erase(std::next(found).base());
    }
  }
}

[[gnu::flatten]] std::int64_t PendingCommands::harvest(Occasion occasion,
                                                       std::span<const cl_event> ended) {
  if (empty() || !lock_for(occasion)) {
    return 0;
  }
  const std::lock_guard lock(harvest_lock_, std::adopt_lock);
  std::int64_t observed = 0;
  quietly([&] {
    const std::size_t arrived = take_inbox();
    // Timing every short harvest would add a third to its cost.
    constexpr std::int64_t sampling = 16;
    const std::int64_t weight =
        arrived >= 16 ? 1 : (++harvest_count_ % sampling == 0 ? sampling : 0);
    Harvest harvest(*this, occasion == Occasion::timer ? 0 : weight);
    // An enqueue does a bounded share of the work, however long the backlog.
    std::size_t budget = occasion == Occasion::enqueue ? 256 : ordered_.size();
    for (; budget > 0 && first_ordered_ < ordered_.size() && harvest.take(ordered_[first_ordered_]);
         --budget) {
      ++first_ordered_;
    }
    if (!unordered_.empty()) {
      scan_unordered(harvest, occasion == Occasion::finish
                                  ? unordered_.size()
                                  : (occasion == Occasion::timer ? 4096 : arrived + 32));
      take_named(harvest, ended);
    }
    observed = harvest.finish();
  });
  return observed;
}

bool PendingCommands::holds(cl_event event) {
  if (!lock_for(Occasion::wait)) {
    return false;
  }
  const std::lock_guard lock(harvest_lock_, std::adopt_lock);
  quietly([&] { take_inbox(); });
  return std::ranges::count(std::span(ordered_).subspan(first_ordered_), event, &Pending::event) +
             std::ranges::count(unordered_, event, &Pending::event) !=
         0;
}

void PendingCommands::wait_for(std::int64_t from, std::int64_t to) {
  std::vector<cl_event> events;
  if (from < to && !empty() && lock_for(Occasion::wait)) {
    const std::lock_guard lock(harvest_lock_, std::adopt_lock);
    quietly([&] {
      take_inbox();
      const auto is_wanted = [&](const Pending& command) {
        return command.begin >= from && command.begin < to;
      };
      for (const Pending& command : unordered_) {
        events.resize(events.size() + (is_wanted(command) ? 1 : 0), command.event);
      }
      const std::span waiting = std::span(ordered_).subspan(first_ordered_);
      if (const auto last = std::find_if(waiting.rbegin(), waiting.rend(), is_wanted);
          last != waiting.rend()) {
        events.push_back(last->event);
      }
    });
    std::ranges::for_each(events, next.clRetainEvent);
  }
  for (cl_event event : events) {
    next.clWaitForEvents(1, &event);
    next.clReleaseEvent(event);
  }
}

}  // namespace kernlap::opencl_agent
