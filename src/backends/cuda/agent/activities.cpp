// CUPTI's activity records: what the devices did.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/watchdog.hpp"

namespace kernlap::cuda_agent {
namespace {

using model::Direction;
using model::Kind;
using record::Operation;

/// By device.
constinit std::array<std::atomic<std::int64_t>, 256> bytes_in_use{};

std::pair<const char*, Direction> describe_copy(cupti::CopyKind kind) {
  switch (kind) {
    case cupti::CopyKind::host_to_device:
    case cupti::CopyKind::host_to_array:
      return {"copy to device", Direction::to_device};
    case cupti::CopyKind::device_to_host:
    case cupti::CopyKind::array_to_host:
      return {"copy to host", Direction::to_host};
    case cupti::CopyKind::host_to_host:
      return {"copy on host", Direction::on_host};
    case cupti::CopyKind::peer_to_peer:
      return {"copy between devices", Direction::on_device};
    case cupti::CopyKind::unknown:
      return {"copy", Direction::none};
    default:
      return {"copy on device", Direction::on_device};
  }
}

[[gnu::cold, gnu::noinline]] void warn_of_short_record(cupti::RecordKind kind, std::size_t bytes,
                                                       std::size_t needed_bytes) {
  record::warn_work_dropped(records_dropped,
                            "CUPTI's records of kind " + std::to_string(static_cast<int>(kind)) +
                                " have " + std::to_string(bytes) + " bytes, where kernlap needs " +
                                std::to_string(needed_bytes) +
                                ", so they were left out. Name a tested CUPTI in KERNLAP_CUPTI.");
}

/// Reads the records of one buffer into this thread's ring.
class BufferReader {
 public:
  explicit BufferReader(std::int64_t clock_offset_ns) : clock_offset_ns_(clock_offset_ns) {}

  /// `bytes` is the size that the record really has.
  void read(const cupti::Record& record, std::size_t bytes) {
    switch (record.kind) {
      case cupti::RecordKind::concurrent_kernel:
        return read_with(&BufferReader::read_kernel, record, bytes);
      case cupti::RecordKind::copy:
        return read_with(&BufferReader::read_copy<cupti::CopyRecord>, record, bytes);
      case cupti::RecordKind::peer_copy:
        return read_with(&BufferReader::read_copy<cupti::PeerCopyRecord>, record, bytes);
      case cupti::RecordKind::fill:
        return read_with(&BufferReader::read_fill, record, bytes);
      case cupti::RecordKind::memory:
        return read_with(&BufferReader::read_memory, record, bytes);
      case cupti::RecordKind::compilation:
        return read_with(&BufferReader::read_compilation, record, bytes);
      case cupti::RecordKind::overhead:
        return read_with(&BufferReader::read_overhead, record, bytes);
      default:
        return;  // another client has asked for this kind
    }
  }

  /// When the last of the commands that were read ended, on the monotonic clock; 0 if none.
  [[nodiscard]] std::int64_t latest_end_ns() const {
    return static_cast<std::int64_t>(latest_end_ns_);
  }

 private:
  template <class Layout>
  void read_with(void (BufferReader::*reader)(const Layout&), const cupti::Record& record,
                 std::size_t bytes) {
    if (bytes >= sizeof(Layout)) [[likely]] {
      (this->*reader)(reinterpret_cast<const Layout&>(record));
    } else {
      warn_of_short_record(record.kind, bytes, sizeof(Layout));
    }
  }

  static std::uint8_t replay_flag(const auto& command) {
    return command.graph_node != 0 ? Operation::replay : 0;
  }

  /// 0 stays 0, which says that there is no stamp.
  [[nodiscard]] std::uint64_t on_host(std::uint64_t stamp) const {
    return stamp == 0 || stamp == ~std::uint64_t{0}
               ? 0
               : stamp + static_cast<std::uint64_t>(clock_offset_ns_);
  }

  template <class Command>
  void write(const Command& command, record::Id operation,
             std::initializer_list<std::uint64_t> sizes, std::uint64_t queued = 0,
             std::uint64_t submitted = 0) {
    constexpr bool is_kernel = std::is_same_v<Command, cupti::KernelRecord>;
    if (queue_ == 0 || command.stream != stream_ || command.context != context_ ||
        command.device != device_) {
      device_ = command.device;
      context_ = command.context;
      stream_ = command.stream;
      queue_ = define_queue(device_, context_, stream_);
    }
    const std::uint64_t end_ns = on_host(command.end);
    const bool is_written = record::write_work(
        {.backend = backend,
         .operation = operation,
         .queue = queue_,
         .call = command.correlation != 0 ? call_id(command.correlation) : 0,
         .stamps = {on_host(queued), on_host(submitted), on_host(command.start), end_ns},
         .sizes = sizes,
         .is_at_exit = is_exiting});
    if (!is_written) {
      // A kernel with a call of its own is counted when the call finds no work.
      const bool is_counted_later = is_kernel && command.graph_node == 0;
      record::runtime->count_dropped(is_kernel && !is_counted_later ? 1 : 0, is_kernel ? 0 : 1);
      record::warn_work_dropped(records_dropped,
                                "The collector fell behind, and CUDA records were lost.");
      return;
    }
    latest_end_ns_ = std::max(latest_end_ns_, end_ns);
  }

  record::Id operation_of(const cupti::KernelRecord& kernel) {
    const auto shared_bytes = static_cast<std::uint32_t>(kernel.static_shared_bytes) +
                              static_cast<std::uint32_t>(kernel.dynamic_shared_bytes);
    // Within one buffer, a name keeps its address.
    KnownKernel& known =
        kernels_[reinterpret_cast<std::uintptr_t>(kernel.name) / 16 % kernels_.size()];
    if (known.id == 0 || known.name != kernel.name ||
        known.operation.flags != replay_flag(kernel) ||
        known.operation.registers != kernel.registers ||
        known.operation.shared_bytes != shared_bytes) {
      known.name = kernel.name;
      known.operation = {
          .flags = replay_flag(kernel),
          .backend = backend,
          .name = record::define_name(kernel.name != nullptr ? kernel.name : "(unknown)"),
          .registers = kernel.registers,
          .shared_bytes = shared_bytes};
      known.id = record::define(known.operation);
    }
    return known.id;
  }

  void read_kernel(const cupti::KernelRecord& kernel) {
    // A graph's kernels can carry a stale time of queueing.
    const bool has_latency = uses_latency_stamps_ && kernel.queued != 0 &&
                             kernel.queued <= kernel.submitted && kernel.submitted <= kernel.start;
    const auto block = [&](int axis) { return static_cast<std::uint64_t>(kernel.block[axis]); };
    const auto all = [&](int axis) {
      return static_cast<std::uint64_t>(kernel.grid[axis]) * block(axis);
    };
    write(kernel, operation_of(kernel), {all(0), block(0), all(1), block(1), all(2), block(2)},
          has_latency ? kernel.queued : 0, has_latency ? kernel.submitted : 0);
  }

  template <class Copy>
  void read_copy(const Copy& copy) {
    const auto touches = [&](std::uint32_t memory) {
      return copy.source_memory == memory || copy.target_memory == memory;
    };
    const auto [plain_name, direction] = describe_copy(copy.copy_kind);
    std::string name = plain_name;
    std::uint8_t flags = replay_flag(copy);
    if (touches(cupti::pageable_memory)) {
      name += " (pageable)";
      flags |= Operation::pageable;
    } else if (touches(cupti::pinned_memory)) {
      name += " (pinned)";
      flags |= Operation::pinned;
    }
    write(copy, define_operation(Kind::transfer, name, 0, direction, flags), {copy.bytes});
  }

  void read_fill(const cupti::FillRecord& fill) {
    write(fill,
          define_operation(Kind::transfer, "memset", 0, Direction::on_device, replay_flag(fill)),
          {fill.bytes});
  }

  void read_memory(const cupti::MemoryRecord& memory) {
    const bool is_on_device =
        memory.memory >= cupti::first_device_memory && memory.memory <= cupti::last_device_memory;
    if (!is_on_device || memory.device >= bytes_in_use.size()) {
      return;
    }
    const bool allocates = memory.operation == cupti::MemoryRecord::allocation;
    *record::runtime->allocated_bytes += allocates ? memory.bytes : 0;
    const std::int64_t in_use = bytes_in_use[memory.device] +=
        static_cast<std::int64_t>(memory.bytes) * (allocates ? 1 : -1);
    const auto time_ns = static_cast<std::int64_t>(on_host(memory.time));
    if (time_ns == 0 || !record::is_recording()) {
      return;
    }
    // What was allocated before the agent took CUPTI is not known.
    const record::Id name = record::define_name(std::string(has_attached_late ? "change of " : "") +
                                                "memory in use on CUDA device " +
                                                std::to_string(memory.device) + " (bytes)");
    record::write_driver_counter(name, time_ns, static_cast<double>(in_use));
  }

  void read_compilation(const cupti::CompilationRecord& compilation) {
    const bool compiles = compilation.operation == cupti::CompilationRecord::compile;
    write_build(compiles ? "just-in-time compilation" : "just-in-time cache", compilation.start,
                compilation.end);
  }

  void read_overhead(const cupti::OverheadRecord& overhead) {
    if (overhead.cause == cupti::OverheadRecord::module_loading) {
      write_build("lazy module loading", overhead.start, overhead.end);
    } else if (overhead.cause == cupti::OverheadRecord::function_loading) {
      write_build("lazy function loading", overhead.start, overhead.end);
    }
  }

  void write_build(const char* name, std::uint64_t start, std::uint64_t end) const {
    if (start != 0 && end >= start) {
      record::write_driver_build(define_operation(Kind::build, name),
                                 static_cast<std::int64_t>(on_host(start)),
                                 static_cast<std::int64_t>(on_host(end)));
    }
  }

  struct KnownKernel {
    const char* name = nullptr;
    Operation operation;
    record::Id id = 0;
  };

  std::int64_t clock_offset_ns_;
  bool uses_latency_stamps_ = has_latency_stamps;
  std::uint64_t latest_end_ns_ = 0;
  // The stream of the latest command, and its queue.
  std::uint32_t device_ = 0;
  std::uint32_t context_ = 0;
  std::uint32_t stream_ = 0;
  record::Id queue_ = 0;
  std::array<KnownKernel, 64> kernels_;
};

/// A record does not tell its size. It ends where the next one, or the buffer's content, does.
void read_records(BufferReader& reader, std::uint8_t* buffer, std::size_t valid_bytes) {
  cupti::Record* next = nullptr;
  cupti::Result result = api.next_record(buffer, valid_bytes, &next);
  while (result == cupti::Result::success) {
    const cupti::Record* current = next;
    result = api.next_record(buffer, valid_bytes, &next);
    const std::uint8_t* end = result == cupti::Result::success
                                  ? reinterpret_cast<const std::uint8_t*>(next)
                                  : buffer + valid_bytes;
    // The memory in use is a running sum, which must be kept between two recordings too.
    if (record::is_recording() || current->kind == cupti::RecordKind::memory) {
      reader.read(*current, end - reinterpret_cast<const std::uint8_t*>(current));
    }
  }
  if (result != cupti::Result::no_more_records) {
    record::warn_work_dropped(
        records_dropped,
        "CUPTI could not read one of its buffers to the end: " + watchdog::describe(result) + '.');
  }
}

void warn_of_dropped_records(cupti::Context context, std::uint32_t stream) {
  if (std::size_t dropped = 0;
      api.take_dropped_count(context, stream, &dropped) == cupti::Result::success && dropped != 0) {
    record::warn_work_dropped(
        records_dropped,
        "CUPTI dropped records. Launches whose record was lost are counted as dropped; "
        "lost copies and kernels of graphs are not counted.");
  }
}

}  // namespace

void provide_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) noexcept {
  capture::unnoticed([&] {
    *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
    *bytes = *buffer != nullptr ? buffer_bytes : 0;
    *max_records = 0;
    if (*buffer != nullptr) {
      watchdog::note_buffer_lent();
    }
  });
}

void read_buffer(cupti::Context context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t bytes, std::size_t valid_bytes) noexcept {
  if (bytes != buffer_bytes) {
    return;  // it is not the agent's to read or to free
  }
  std::int64_t latest_end_ns = 0;
  capture::unnoticed([&] {
    if (watchdog::has_ended()) {
      return;
    }
    const std::optional<std::int64_t> clock_offset_ns = measure_clock_offset();
    if (!clock_offset_ns) {
      return watchdog::end_for_other_client();
    }
    if (valid_bytes != 0) {
      BufferReader reader(*clock_offset_ns);
      read_records(reader, buffer, valid_bytes);
      latest_end_ns = reader.latest_end_ns();
    }
    warn_of_dropped_records(context, stream);
  });
  capture::unnoticed([&] {
    watchdog::note_buffer_returned(latest_end_ns);
    std::free(buffer);
  });
}

}  // namespace kernlap::cuda_agent
