#include "backends/opencl/agent/pending_commands.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>

#include "backends/opencl/agent/callbacks.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

/// Stores 0 if the driver gives no stamp.
void read_stamp(cl_event event, cl_profiling_info which, std::uint64_t& stamp_ns) {
  stamp_ns = 0;
  if (next.clGetEventProfilingInfo(event, which, sizeof stamp_ns, &stamp_ns, nullptr) != CL_SUCCESS)
      [[unlikely]] {
    stamp_ns = 0;
  }
}

cl_ulong stamp(cl_event event, cl_profiling_info which) {
  std::uint64_t stamp_ns = 0;
  read_stamp(event, which, stamp_ns);
  return stamp_ns;
}

cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  return next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             nullptr) == CL_SUCCESS
             ? status
             : CL_INVALID_EVENT;
}

}  // namespace

/// Gathers ended commands into records.
class PendingCommands::Harvest {
 public:
  /// Its own time is measured if `weight` is not 0, and stands for that many harvests.
  Harvest(PendingCommands& owner, const HarvestPlan& plan, std::int64_t weight)
      : owner_(owner),
        plan_(plan),
        asks_for_every_status_(plan.occasion == Occasion::failure ||
                               plan.occasion == Occasion::request ||
                               (plan.occasion == Occasion::timer && owner.has_long_backlog())),
        weight_(weight),
        began_(weight != 0 ? record::now() : no_ticks) {}

  [[nodiscard]] bool was_waited_for(const Pending& command) const {
    return command.id < plan_.ended_before;
  }

  /// On true, the harvest owns the event and will release it. False if the command has not ended,
  /// or cannot be recorded now. `was_named` says that the program has learned of its end.
  bool take(const Pending& command, bool was_named = false) {
    const bool has_just_ended = was_named || was_waited_for(command);
    if (is_blocked_ || must_leave_alone(command.event, has_just_ended)) {
      return false;
    }
    // Asking for the status of an unfinished command makes some drivers flush or enqueue a marker.
    // Asking for its end does not, and fails until it has one. A failed command never has one.
    const bool has_ended = has_just_ended || command.has_ended;
    const cl_ulong end_ns = stamp(command.event, CL_PROFILING_COMMAND_END);
    if (end_ns == 0 && !has_ended && !asks_for_every_status_) {
      return false;
    }
    // An event of rusticl's may still read as unfinished just after the wait for it.
    const cl_int status = status_of(command.event);
    if (status > CL_COMPLETE && !(has_ended && end_ns != 0)) {
      return false;
    }
    // The record is written in one go, which is too quick for its lines to be fetched on the way.
    if (const std::byte* cursor = record::this_writer().cursor) [[likely]] {
      base::prefetch_for_writing(cursor + (count_ * sizeof(record::WorkPiece)));
    }
    record::Stamps& stamps = stamps_[count_];
    if (status < CL_COMPLETE || !command.has_stamps) [[unlikely]] {
      failures_ |= (status < CL_COMPLETE ? 1U : 0U) << count_;
      stamps = {};
    } else {
      read_stamp(command.event, CL_PROFILING_COMMAND_QUEUED, stamps.queued_ns);
      read_stamp(command.event, CL_PROFILING_COMMAND_SUBMIT, stamps.submit_ns);
      read_stamp(command.event, CL_PROFILING_COMMAND_START, stamps.start_ns);
      // It may have ended between the two questions above.
      stamps.end_ns = end_ns != 0 ? end_ns : stamp(command.event, CL_PROFILING_COMMAND_END);
    }
    taken_[count_] = command;
    if (++count_ == taken_.size()) {
      write();
    }
    return true;
  }

  HarvestResult finish() {
    if (count_ != 0 && !is_blocked_) {
      write();
    }
    // Their stamps will still be there when the ring has room again.
    for (std::uint32_t index = 0; index < count_; ++index) {
      owner_.unordered_.push_back(taken_[index]);
    }
    return {observed_, awaits_callback_};
  }

  [[nodiscard]] bool is_blocked() const { return is_blocked_; }

 private:
  /// The first rule of callbacks.hpp. It is waived at the last chance, as a callback may never
  /// come.
  bool must_leave_alone(cl_event event, bool has_just_ended) {
    const CallbackState state = callback_state(event);
    if (state == CallbackState::none) [[likely]] {
      return false;
    }
    const bool is_last_chance = plan_.occasion == Occasion::request;
    if (state == CallbackState::to_come && is_last_chance) {
      return false;
    }
    awaits_callback_ = awaits_callback_ || has_just_ended || is_last_chance;
    return true;
  }

  bool try_write(std::uint32_t spent_ticks) {
    using record::WorkRecord;
    const std::size_t bytes = sizeof(WorkRecord) + (count_ * sizeof(record::WorkPiece));
    record::RingWriter& writer = record::this_writer();
    std::byte* place = record::reserve(writer, bytes);
    if (place == nullptr) [[unlikely]] {
      return false;
    }
    *reinterpret_cast<WorkRecord*>(place) = {
        .header = record::header(record::Type::work, bytes, 0,
                                 WorkRecord::device_clock | WorkRecord::described_by_call),
        .backend = backend,
        .queue = 0,
        .observed = observed_,
        .failed_pieces = failures_,
        .spent_ticks = spent_ticks};
    auto* pieces = reinterpret_cast<record::WorkPiece*>(place + sizeof(WorkRecord));
    for (std::uint32_t index = 0; index < count_; ++index) {
      // The driver has just stored the stamps one by one, and wider loads of them would stall.
      const record::Stamps& stamps = stamps_[index];
      pieces[index].call = taken_[index].id;
      pieces[index].stamps.queued_ns = stamps.queued_ns;
      pieces[index].stamps.submit_ns = stamps.submit_ns;
      pieces[index].stamps.start_ns = stamps.start_ns;
      pieces[index].stamps.end_ns = stamps.end_ns;
    }
    record::commit(writer, bytes);
    return true;
  }

  void write() {
    observed_ = record::now();
    const auto spent_ticks = static_cast<std::uint32_t>(
        weight_ == 0 ? 0
                     : std::clamp<std::int64_t>(record::ticks_between(began_, observed_) * weight_,
                                                0, std::numeric_limits<std::uint32_t>::max()));
    began_ = observed_;
    if (record::is_recording() && !try_write(spent_ticks)) {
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
  const HarvestPlan& plan_;
  bool asks_for_every_status_;
  bool awaits_callback_ = false;
  std::int64_t weight_;
  Ticks began_;
  Ticks observed_ = no_ticks;
  std::uint32_t count_ = 0;
  std::uint32_t failures_ = 0;
  bool is_blocked_ = false;
  std::array<record::Stamps, record::WorkRecord::max_pieces> stamps_;
  std::array<Pending, record::WorkRecord::max_pieces> taken_;
};

bool PendingCommands::unlist_if_empty() {
  const std::lock_guard lock(inbox_lock_);
  is_listed_ = !empty();
  return !is_listed_;
}

void PendingCommands::forget_after_fork() {
  // What another thread was changing is abandoned, as it cannot be trusted.
  const CallId first_id = next_id();
  if (inbox_lock_.try_lock() && harvest_lock_.try_lock()) {
    std::destroy_at(this);
  }
  std::construct_at(this, first_id);
}

bool PendingCommands::lock_for(Occasion occasion) {
  // The holder may be waiting for the driver, and the driver for this thread, so no wait is
  // endless.
  switch (thread_context) {
    case ThreadContext::program: {
      constexpr int about_a_second = 15'000;
      const bool gives_way = occasion == Occasion::backlog || occasion == Occasion::timer;
      return harvest_lock_.try_lock(gives_way ? 1 : about_a_second);
    }
    case ThreadContext::unlocked_callback:
      return harvest_lock_.try_lock(100);
    default:
      return false;
  }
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

/// The first ordered command could not be taken. It has ended all the same if a later one has: it
/// may have failed, or its callback may be due. Returns how many are known to have ended, from it
/// on.
[[gnu::noinline]] std::size_t PendingCommands::count_ended_behind_first(const Harvest& harvest,
                                                                        const HarvestPlan& plan) {
  constexpr std::size_t look_ahead = 64;
  const std::span ahead = std::span(ordered_).subspan(
      first_ordered_, std::min(look_ahead, ordered_.size() - first_ordered_));
  if (harvest.was_waited_for(ahead.front())) {
    return 1;
  }
  if (!plan.ended.empty()) {
    const auto named = std::ranges::find(ahead, plan.ended.back(), &Pending::event);
    return named != ahead.end() ? named - ahead.begin() + 1 : 0;
  }
  if (plan.occasion == Occasion::wait || plan.occasion == Occasion::finish) {
    return 0;
  }
  const auto later = std::ranges::find(ahead.subspan(1), CallbackState::none,
                                       [](const Pending& it) { return callback_state(it.event); });
  const bool has_ended = later != ahead.end() &&
                         stamp(later->event, CL_PROFILING_COMMAND_END) != 0 &&
                         status_of(later->event) <= CL_COMPLETE;
  return has_ended ? later - ahead.begin() : 0;
}

void PendingCommands::take_ordered(Harvest& harvest, const HarvestPlan& plan) {
  // An enqueue does a bounded share of the work, however long the backlog.
  const std::size_t end = plan.occasion == Occasion::backlog
                              ? std::min(ordered_.size(), first_ordered_ + 256)
                              : ordered_.size();
  while (first_ordered_ < end) {
    if (harvest.take(ordered_[first_ordered_])) [[likely]] {
      ++first_ordered_;
      continue;
    }
    std::size_t ended = harvest.is_blocked() ? 0 : count_ended_behind_first(harvest, plan);
    if (ended == 0) {
      return;
    }
    // What still cannot be taken is set aside, so that it does not hold up the rest.
    for (; ended > 0; --ended, ++first_ordered_) {
      Pending& command = ordered_[first_ordered_];
      command.has_ended = true;
      if (!harvest.take(command, !plan.ended.empty())) {
        unordered_.push_back(command);
      }
    }
  }
}

/// Goes round the list, and stops after so many commands that have not ended.
[[gnu::noinline]] void PendingCommands::scan_unordered(Harvest& harvest,
                                                       std::size_t most_unfinished) {
  for (std::size_t left = unordered_.size();
       left > 0 && most_unfinished > 0 && !harvest.is_blocked(); --left) {
    const Pending command = unordered_.front();
    unordered_.pop_front();
    if (!harvest.take(command)) {
      unordered_.push_back(command);
      --most_unfinished;
    }
  }
}

[[gnu::noinline]] void PendingCommands::take_named(Harvest& harvest,
                                                   std::span<const cl_event> ended) {
  for (std::size_t index = ended.size(); index-- > 0 && !unordered_.empty();) {
    const auto found = std::find_if(unordered_.rbegin(), unordered_.rend(),
                                    [&](const Pending& it) { return it.event == ended[index]; });
    if (found != unordered_.rend() && harvest.take(*found, true)) {
      unordered_.erase(std::next(found).base());
    }
  }
}

[[gnu::flatten]] HarvestResult PendingCommands::harvest(const HarvestPlan& plan) {
  // While the program's enqueues keep the backlog down, the timer stays away. If its thread lost
  // the processor with the lock held, the backlog would grow unchecked.
  const bool is_needless = plan.occasion == Occasion::timer && backlog_is_served_.exchange(false);
  if (empty() || is_needless || !lock_for(plan.occasion)) {
    return {};
  }
  const OwnDriverCalls own_calls;
  const std::lock_guard lock(harvest_lock_, std::adopt_lock);
  HarvestResult result;
  capture::without_throwing([&] {
    const std::size_t arrived = take_inbox();
    // Timing every short harvest would add a third to its cost.
    constexpr std::int64_t sampling = 16;
    std::int64_t weight = 1;
    if (arrived < 16) {
      weight = ++harvest_count_ % sampling == 0 ? sampling : 0;
    }
    Harvest harvest(*this, plan, plan.occasion == Occasion::timer ? 0 : weight);
    take_ordered(harvest, plan);
    if (!unordered_.empty()) {
      std::size_t most_unfinished = plan.occasion == Occasion::timer ? 4096 : arrived + 32;
      if (plan.occasion == Occasion::finish || plan.occasion == Occasion::request) {
        most_unfinished = unordered_.size();
      }
      scan_unordered(harvest, most_unfinished);
      take_named(harvest, plan.ended);
    }
    result = harvest.finish();
    if (plan.occasion == Occasion::backlog && result.observed != no_ticks) {
      backlog_is_served_.store(true, std::memory_order_relaxed);
    }
  });
  return result;
}

bool PendingCommands::holds(cl_event event) {
  if (!lock_for(Occasion::wait)) {
    return false;
  }
  const std::lock_guard lock(harvest_lock_, std::adopt_lock);
  capture::without_throwing([&] { take_inbox(); });
  return std::ranges::count(std::span(ordered_).subspan(first_ordered_), event, &Pending::event) +
             std::ranges::count(unordered_, event, &Pending::event) !=
         0;
}

void PendingCommands::wait_for(Ticks from, Ticks to) {
  std::vector<cl_event> events;
  if (from < to && !empty() && lock_for(Occasion::wait)) {
    const std::lock_guard lock(harvest_lock_, std::adopt_lock);
    capture::without_throwing([&] {
      take_inbox();
      const auto is_wanted = [&](const Pending& command) {
        return command.begin >= from && command.begin < to;
      };
      for (const Pending& command : unordered_) {
        if (is_wanted(command)) {
          events.push_back(command.event);
        }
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
