#include "backends/vulkan/agent/harvest.hpp"

#include <algorithm>
#include <cstring>

#include "base/clock.hpp"

namespace kernlap::vulkan_agent {
namespace {

using Progress = vulkan::MarkerState::Progress;

/// Calls `visit` with the recording and with each of its secondaries.
void for_each_part(Recording& recording, auto visit) {
  visit(recording);
  for (const std::shared_ptr<Recording>& secondary : recording.secondaries) {
    visit(*secondary);
  }
}

std::uint64_t count_clashes(Recording& recording) {
  std::uint64_t clashes = 0;
  for_each_part(recording, [&](const Recording& part) { clashes += part.clashes; });
  return clashes;
}

/// A device may write a stamp to memory in two halves. A true stamp can look like that too.
bool may_be_half_written(std::uint64_t stamp) {
  constexpr std::uint32_t unwritten_half = ~std::uint32_t{0};
  return stamp >> 32 == unwritten_half || static_cast<std::uint32_t>(stamp) == unwritten_half;
}

/// Returns false if some stamp is still to come.
bool read_copies(const volatile std::uint64_t* copies, std::span<std::uint64_t> stamps) {
  std::copy_n(copies, stamps.size(), stamps.begin());
  if (std::ranges::count(stamps, unwritten) != 0) {
    return false;
  }
  // The second half follows the first at once, so what has not changed by then is whole.
  constexpr std::int64_t settling_ns = 100'000;
  if (std::ranges::any_of(stamps, may_be_half_written)) [[unlikely]] {
    for (const std::int64_t until_ns = base::monotonic_ns() + settling_ns;
         base::monotonic_ns() < until_ns;) {
    }
    std::copy_n(copies, stamps.size(), stamps.begin());
  }
  return true;
}

/// Returns false if some stamp of the segment is still to come.
bool read_segment(const Device& device, const Execution& execution, std::size_t index,
                  std::uint64_t* stamps) {
  const Segment& segment = execution.recording->segments[index];
  if (segment.route == StampRoute::host) {
    const VkResult result = device.next.GetQueryPoolResults(
        device.handle, segment.queries.pool, segment.queries.first, segment.used,
        segment.used * sizeof *stamps, stamps, sizeof *stamps, VK_QUERY_RESULT_64_BIT);
    if (result != VK_SUCCESS) {
      // Not every driver leaves the place of a missing stamp alone.
      std::fill_n(stamps, segment.used, unwritten);
    }
    return result == VK_SUCCESS;
  }
  const volatile std::uint64_t* copy = segment.copy.stamps;
  if (segment.awaits_copy() && execution.trailer != nullptr) {
    copy = execution.trailer->copies[index].stamps;
  }
  if (copy == nullptr) {
    std::fill_n(stamps, segment.used, unwritten);
    return true;
  }
  return read_copies(copy, {stamps, segment.used});
}

/// Fills Device::read_stamps. Returns false if some are still to come and `takes_any` is not set.
bool read_stamps(Device& device, const Execution& execution, bool takes_any) {
  const std::size_t segment_count = execution.recording->segments.size();
  if (device.read_stamps.size() < segment_count * block_stamps) {
    device.read_stamps.resize(segment_count * block_stamps);
  }
  // The last segment is the likeliest to be unfinished.
  for (std::size_t index = segment_count; index-- > 0;) {
    if (!read_segment(device, execution, index, &device.read_stamps[index * block_stamps]) &&
        !takes_any) {
      return false;
    }
  }
  return true;
}

/// Turns the stamps that were read for one run into records.
class ExecutionWriter {
 public:
  ExecutionWriter(Queue& queue, const Execution& execution)
      : queue_(queue), device_(queue.device), execution_(execution) {
    const Recording& recording = *execution.recording;
    if (count_clashes(*execution.recording) != execution.clashes_before) {
      std::ranges::fill(device_.read_stamps, unwritten);
      device_.warn_untimed("their command buffer was pending on two queues at once");
    }
    for (std::size_t index = recording.segments.size(); index-- > 0;) {
      const std::uint64_t last =
          device_.read_stamps[(index * block_stamps) + recording.segments[index].used - 1];
      if (last != unwritten) {
        set_clock_by(last);
        break;
      }
    }
  }

  void write_markers() const {
    for (const PlacedMarker& marker : execution_.recording->markers) {
      const std::uint64_t stamp = device_.read_stamps[marker.stamp];
      marker.state->device_ns = device_.clock.to_device_ns(stamp);
      // If its command buffer is pending once more, the marker belongs to that later run.
      if (execution_.recording->pending_count == 1) {
        marker.state->progress = stamp != unwritten ? Progress::reached : Progress::lost;
      }
    }
  }

  void write_commands(bool is_lost) {
    const std::span<const Command> commands = execution_.recording->commands;
    const record::Ticks observed = record::now();
    for (std::size_t first = 0; first < commands.size(); first += record::WorkRecord::max_pieces) {
      const std::size_t count = std::min(record::WorkRecord::max_pieces, commands.size() - first);
      write_record(commands.subspan(first, count), execution_.first_call + first, observed,
                   is_lost);
    }
  }

 private:
  void set_clock_by(std::uint64_t last_stamp) {
    const std::int64_t now_ns = base::monotonic_ns();
    device_.clock.catch_up(last_stamp, now_ns);
    is_calibrated_ = device_.clock.host_offset_ns().has_value();
    offset_ns_ = device_.clock.host_offset_ns().value_or(0);
    if (!is_calibrated_) {
      return;
    }
    constexpr std::int64_t tolerance_ns = 2'000'000;
    const auto end_ns =
        static_cast<std::int64_t>(device_.clock.to_device_ns(last_stamp) + offset_ns_);
    if (end_ns < execution_.submit_ns - tolerance_ns || end_ns > now_ns + tolerance_ns) {
      device_.clock.stop_calibrating();
      is_calibrated_ = false;
      record::warn("clock_query_wrong",
                   "The calibrated timestamps of " + device_.name +
                       " do not agree with its own stamps. They were ignored; the clock is fitted "
                       "from submit and wait times.");
    }
  }

  /// All 0 if the command has no time.
  record::Stamps stamps_of(const Command& command) {
    if (command.start == no_stamp) {
      return {};
    }
    const std::uint64_t start = device_.read_stamps[command.start];
    const std::uint64_t end = device_.read_stamps[command.start + 1];
    if (start == unwritten || end == unwritten) {
      return {};
    }
    std::uint64_t start_ns = device_.clock.to_device_ns(start);
    const std::uint64_t end_ns = device_.clock.to_device_ns(end);
    if (command.not_before != no_stamp && device_.read_stamps[command.not_before] != unwritten) {
      const std::uint64_t released_ns =
          device_.clock.to_device_ns(device_.read_stamps[command.not_before]);
      start_ns = released_ns <= end_ns ? std::max(start_ns, released_ns) : start_ns;
    }
    if (!is_calibrated_) {
      return {.start_ns = start_ns, .end_ns = end_ns};
    }
    // A new calibration must not make a command overlap the one that it followed.
    std::uint64_t host_start_ns = start_ns + offset_ns_;
    if (start_ns >= device_.last_end_device_ns) {
      host_start_ns = std::max(host_start_ns, device_.last_end_host_ns);
    }
    device_.last_end_device_ns = end_ns;
    device_.last_end_host_ns = host_start_ns + (end_ns - start_ns);
    return {.start_ns = host_start_ns, .end_ns = device_.last_end_host_ns};
  }

  /// If the ring has no room, the commands' calls stay without work, and count as unfinished.
  void write_record(std::span<const Command> commands, record::CallId first_call,
                    record::Ticks observed, bool is_lost) {
    using record::WorkRecord;
    record::RingWriter& writer = record::this_writer();
    const std::size_t bytes = sizeof(WorkRecord) + (commands.size() * sizeof(record::WorkPiece));
    std::byte* place = record::reserve(writer, bytes);
    if (place == nullptr) {
      return;
    }
    auto* pieces = reinterpret_cast<record::WorkPiece*>(place + sizeof(WorkRecord));
    std::uint32_t failed_pieces = 0;
    for (std::size_t index = 0; index < commands.size(); ++index) {
      const record::Stamps stamps = stamps_of(commands[index]);
      pieces[index] = {first_call + index, stamps};
      failed_pieces |= (is_lost && stamps.end_ns == 0 ? 1U : 0U) << index;
    }
    const std::uint32_t flags =
        WorkRecord::described_by_call | (is_calibrated_ ? 0U : WorkRecord::device_clock);
    *reinterpret_cast<WorkRecord*>(place) = {
        .header = record::header(record::Type::work, bytes, 0, flags),
        .backend = backend,
        .queue = queue_.id,
        .observed = observed,
        .failed_pieces = failed_pieces,
        .spent_ticks = 0};
    record::commit(writer, bytes);
  }

  Queue& queue_;
  Device& device_;
  const Execution& execution_;
  bool is_calibrated_ = false;  ///< if not, the collector fits the clock
  std::int64_t offset_ns_ = 0;
};

// The next five functions need the device's pending_lock.

bool is_pending_on_another_queue(const Recording& part, Queue& queue) {
  // Until its first clash, all of its runs are on the queue of the latest.
  if (part.pending_count == 0 || part.pending_queue != &queue || part.clashes == 0) {
    return part.pending_count != 0 && part.pending_queue != &queue;
  }
  bool is_found = false;
  for (Queue& other : queue.device.queues) {
    for (const Execution& execution : other.pending) {
      for_each_part(*execution.recording, [&](const Recording& theirs) {
        is_found = is_found || (&theirs == &part && &other != &queue);
      });
    }
  }
  return is_found;
}

void stop_counting_as_pending(const Execution& execution) {
  for_each_part(*execution.recording, [](Recording& part) { --part.pending_count; });
}

void record_execution(Queue& queue, const Execution& execution, bool is_lost) {
  capture::without_throwing([&] {
    ExecutionWriter writer(queue, execution);
    writer.write_markers();
    if (execution.first_call != 0 && record::is_recording()) {
      writer.write_commands(is_lost);
    }
  });
  stop_counting_as_pending(execution);
}

void harvest_queue(Queue& queue) {
  while (!queue.pending.empty() && read_stamps(queue.device, queue.pending.front(), false)) {
    record_execution(queue, queue.pending.front(), /*is_lost=*/false);
    queue.pending.pop_front();
  }
}

/// For a recording that the program knows to have ended, although earlier work may not have.
void harvest_out_of_turn(Queue& queue, const Recording& recording) {
  const auto found = std::ranges::find_if(queue.pending, [&](const Execution& execution) {
    return execution.recording.get() == &recording;
  });
  if (found != queue.pending.end()) {
    read_stamps(queue.device, *found, true);
    record_execution(queue, *found, /*is_lost=*/false);
    queue.pending.erase(found);
  }
}

}  // namespace

void prepare_execution(Queue& queue, Execution& execution) {
  Device& device = queue.device;
  Recording& recording = *execution.recording;
  const std::lock_guard guard(device.pending_lock);
  for_each_part(recording, [&](Recording& part) {
    if (part.pending_count != 0) {
      std::ranges::for_each(device.queues, harvest_queue);
    }
  });
  if (recording.pending_count != 0 && !recording.is_simultaneous) {
    harvest_out_of_turn(*recording.pending_queue, recording);
  }

  execution.clashes_before = count_clashes(recording);
  for_each_part(recording, [&](Recording& part) {
    if (is_pending_on_another_queue(part, queue)) {
      ++part.clashes;
    }
    ++part.pending_count;
    part.pending_queue = &queue;
  });
  for (const Segment& segment : recording.segments) {
    if (segment.route == StampRoute::host) {
      device.next.ResetQueryPool(device.handle, segment.queries.pool, segment.queries.first,
                                 segment.used);
    } else if (segment.copy.stamps != nullptr) {
      std::fill_n(segment.copy.stamps, segment.used, unwritten);
    }
  }
}

void start_execution(Queue& queue, Execution execution) {
  const std::lock_guard guard(queue.device.pending_lock);
  for (const PlacedMarker& marker : execution.recording->markers) {
    marker.state->progress = Progress::submitted;
  }
  queue.pending.push_back(std::move(execution));
  // A program that never waits in a way that the layer sees must not make the list grow.
  if (constexpr std::size_t many = 64; queue.pending.size() % many == 0) {
    harvest_queue(queue);
  }
}

void cancel_execution(Queue& queue, const Execution& execution) {
  const std::lock_guard guard(queue.device.pending_lock);
  stop_counting_as_pending(execution);
}

void harvest(Device& device) {
  capture::without_throwing([&] {
    const std::lock_guard guard(device.pending_lock);
    for (Queue& queue : device.queues) {
      harvest_queue(queue);
    }
  });
}

void harvest_for_the_last_time(Device& device, bool is_lost) {
  capture::without_throwing([&] {
    const std::lock_guard guard(device.pending_lock);
    for (Queue& queue : device.queues) {
      for (; !queue.pending.empty(); queue.pending.pop_front()) {
        read_stamps(device, queue.pending.front(), true);
        record_execution(queue, queue.pending.front(), is_lost);
      }
    }
    if (is_lost) {
      record::warn("vulkan_device_lost",
                   device.name + " was lost. The commands that had not ended count as failed.");
    }
  });
}

bool has_pending_between(Device& device, record::Ticks from, record::Ticks to) {
  const std::lock_guard guard(device.pending_lock);
  return std::ranges::any_of(device.queues, [&](const Queue& queue) {
    return std::ranges::any_of(queue.pending, [&](const Execution& execution) {
      return from <= execution.submit_tick && execution.submit_tick <= to;
    });
  });
}

}  // namespace kernlap::vulkan_agent
