// CUPTI's activity records. They are read in their CUDA 12 layouts; CUDA 13.0 only appends fields.
#include <array>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <limits>
#include <string>

#include "capture/cuda/agent.hpp"

namespace kernlap::cuda_agent {
namespace {

using record::Direction;
using record::Kind;
using record::Operation;

/// CUPTI hands over no buffer that has an unfinished record, so a small one is sooner safe.
constexpr std::size_t buffer_bytes = 256 << 10;
constinit std::atomic<std::int64_t> clock_offset_ns = 0;
constinit std::array<std::atomic<std::int64_t>, 256> bytes_in_use{};

/// The monotonic clock minus CUPTI's, which is the wall clock. They move together, except at a
/// step.
std::int64_t measure_offset() {
  std::int64_t offset_ns = 0;
  std::int64_t best_width_ns = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    std::uint64_t stamp = 0;
    const std::int64_t before_ns = platform::monotonic_ns();
    cupti.cuptiGetTimestamp(&stamp);
    if (const std::int64_t width_ns = platform::monotonic_ns() - before_ns;
        width_ns < best_width_ns) {
      best_width_ns = width_ns;
      offset_ns = before_ns + (width_ns / 2) - static_cast<std::int64_t>(stamp);
    }
  }
  const std::int64_t known_ns = clock_offset_ns;
  if (std::abs(offset_ns - known_ns) < 20'000 + best_width_ns) {
    return known_ns;
  }
  if (known_ns != 0 && std::abs(offset_ns - known_ns) > 1'000'000 + best_width_ns) {
    record::warn(
        "clock_jump",
        "The wall clock, on which CUPTI stamps, was set during the run. Commands from just "
        "before are placed only roughly.");
  }
  return clock_offset_ns = offset_ns;
}

std::pair<const char*, Direction> describe_copy(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return {"copy to device", Direction::to_device};
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return {"copy to host", Direction::to_host};
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return {"copy on host", Direction::on_host};
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return {"copy between devices", Direction::on_device};
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
      return {"copy", Direction::none};
    default:
      return {"copy on device", Direction::on_device};
  }
}

class BufferReader {
 public:
  void read(const CUpti_Activity& activity) {
    switch (activity.kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return read_kernel(reinterpret_cast<const CUpti_ActivityKernel9&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return read_copy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return read_copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMSET: {
        const auto& fill = reinterpret_cast<const CUpti_ActivityMemset4&>(activity);
        return write(
            fill,
            define_operation(Kind::transfer, "memset", 0, Direction::on_device, replay_flag(fill)),
            {fill.bytes});
      }
      case CUPTI_ACTIVITY_KIND_MEMORY2:
        return read_memory(reinterpret_cast<const CUpti_ActivityMemory3&>(activity));
      case CUPTI_ACTIVITY_KIND_JIT: {
        const auto& jit = reinterpret_cast<const CUpti_ActivityJit&>(activity);
        const bool compiles = jit.jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_COMPILE;
        return write_build(compiles ? "just-in-time compilation" : "just-in-time cache", jit.start,
                           jit.end);
      }
      case CUPTI_ACTIVITY_KIND_OVERHEAD:
        return read_overhead(reinterpret_cast<const CUpti_ActivityOverhead&>(activity));
      default:
        return;
    }
  }

 private:
  static std::uint8_t replay_flag(const auto& command) {
    return command.graphNodeId != 0 ? Operation::replay : 0;
  }

  [[nodiscard]] std::uint64_t on_host(std::uint64_t stamp) const {
    return stamp == 0 || stamp == ~std::uint64_t{0}
               ? 0
               : stamp + static_cast<std::uint64_t>(offset_ns_);
  }

  template <class Command>
  void write(const Command& command, record::Id operation,
             std::initializer_list<std::uint64_t> sizes, std::uint64_t queued = 0,
             std::uint64_t submitted = 0) {
    constexpr bool is_kernel = std::is_same_v<Command, CUpti_ActivityKernel9>;
    if (queue_ == 0 || command.deviceId != device_ || command.streamId != stream_) {
      device_ = command.deviceId;
      stream_ = command.streamId;
      queue_ = record::define(record::Queue{stream_, define_device(device_)});
    }
    const std::size_t bytes =
        offsetof(record::Activity, sizes) + (sizes.size() * record::word_bytes);
    std::byte* place = record::reserve(writer_, bytes);
    if (place == nullptr) {
      // A kernel with a call of its own is counted when the call finds no activity.
      const bool is_counted_later = is_kernel && command.graphNodeId == 0;
      record::runtime->count_dropped(is_kernel && !is_counted_later ? 1 : 0, is_kernel ? 0 : 1);
      record::warn(record::activities_dropped,
                   "The collector fell behind, and CUDA records were lost.");
      return;
    }
    auto* entry = reinterpret_cast<record::Activity*>(place);
    entry->header = record::header(record::Type::activity, bytes, operation,
                                   is_exiting ? record::Activity::at_exit : 0);
    entry->queue = queue_;
    entry->correlation = command.correlationId;
    entry->stamps = {on_host(queued), on_host(submitted), on_host(command.start),
                     on_host(command.end)};
    std::copy(sizes.begin(), sizes.end(), entry->sizes.data());
    record::commit(writer_, bytes);
  }

  void read_kernel(const CUpti_ActivityKernel9& kernel) {
    const auto shared_bytes =
        static_cast<std::uint32_t>(kernel.staticSharedMemory + kernel.dynamicSharedMemory);
    // Within one buffer, a name keeps its address.
    KnownKernel& known =
        kernels_[reinterpret_cast<std::uintptr_t>(kernel.name) / 16 % kernels_.size()];
    if (known.id == 0 || known.name != kernel.name ||
        known.operation.flags != replay_flag(kernel) ||
        known.operation.registers != kernel.registersPerThread ||
        known.operation.shared_bytes != shared_bytes) {
      known.name = kernel.name;
      known.operation = {
          .backend = record::Backend::cuda,
          .flags = replay_flag(kernel),
          .name = record::define_name(kernel.name != nullptr ? kernel.name : "(unknown)"),
          .registers = kernel.registersPerThread,
          .shared_bytes = shared_bytes};
      known.id = record::define(known.operation);
    }
    const auto wide = [](std::int32_t count) { return static_cast<std::uint64_t>(count); };
    write(kernel, known.id,
          {wide(kernel.gridX) * wide(kernel.blockX), wide(kernel.blockX),
           wide(kernel.gridY) * wide(kernel.blockY), wide(kernel.blockY),
           wide(kernel.gridZ) * wide(kernel.blockZ), wide(kernel.blockZ)},
          kernel.queued, kernel.submitted);
  }

  void read_copy(const auto& copy) {
    const auto touches = [&](std::uint8_t kind) {
      return copy.srcKind == kind || copy.dstKind == kind;
    };
    const bool is_pageable = touches(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
    const bool is_pinned = !is_pageable && touches(CUPTI_ACTIVITY_MEMORY_KIND_PINNED);
    const auto [name, direction] = describe_copy(copy.copyKind);
    const auto flags =
        static_cast<std::uint8_t>(replay_flag(copy) | (is_pageable ? Operation::pageable : 0) |
                                  (is_pinned ? Operation::pinned : 0));
    write(copy,
          define_operation(
              Kind::transfer,
              std::string(name) + (is_pageable ? " (pageable)" : (is_pinned ? " (pinned)" : "")), 0,
              direction, flags),
          {copy.bytes});
  }

  void read_memory(const CUpti_ActivityMemory3& memory) {
    const bool is_on_device = memory.memoryKind >= CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
                              memory.memoryKind <= CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC;
    if (!is_on_device || memory.deviceId >= bytes_in_use.size()) {
      return;
    }
    const bool allocates =
        memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    *record::runtime->allocated_bytes += allocates ? memory.bytes : 0;
    const std::int64_t in_use = bytes_in_use[memory.deviceId] +=
        static_cast<std::int64_t>(memory.bytes) * (allocates ? 1 : -1);
    const record::Id name = record::define_name("memory in use on CUDA device " +
                                                std::to_string(memory.deviceId) + " (bytes)");
    record::write(record::Sample{
        record::header(record::Type::counter, sizeof(record::Sample), name, record::in_nanoseconds),
        static_cast<std::int64_t>(on_host(memory.timestamp)),
        std::bit_cast<std::uint64_t>(static_cast<double>(in_use))});
  }

  void read_overhead(const CUpti_ActivityOverhead& overhead) {
    // By number, as the headers of CUDA 12.0 lack the names.
    constexpr int module_loading = 4 << 16;
    constexpr int function_loading = 5 << 16;
    if (const int kind = overhead.overheadKind;
        kind == module_loading || kind == function_loading) {
      write_build(kind == module_loading ? "lazy module loading" : "lazy function loading",
                  overhead.start, overhead.end);
    }
  }

  void write_build(const char* name, std::uint64_t start, std::uint64_t end) const {
    if (start != 0 && end >= start) {
      record::write(record::Interval{
          record::header(record::Type::call, sizeof(record::Interval),
                         define_operation(Kind::build, name), record::in_nanoseconds),
          static_cast<std::int64_t>(on_host(start)), static_cast<std::int64_t>(on_host(end))});
    }
  }

  record::Writer& writer_ = record::this_writer();
  std::int64_t offset_ns_ = measure_offset();
  std::uint32_t device_ = 0;
  std::uint32_t stream_ = 0;
  record::Id queue_ = 0;
  struct KnownKernel {
    const char* name = nullptr;
    Operation operation;
    record::Id id = 0;
  };
  std::array<KnownKernel, 64> kernels_;
};

}  // namespace

void provide_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) noexcept {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *bytes = *buffer != nullptr ? buffer_bytes : 0;
  *max_records = 0;
}

void read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t /*bytes*/, std::size_t valid_bytes) noexcept {
  try {
    BufferReader reader;
    for (CUpti_Activity* activity = nullptr;
         cupti.cuptiActivityGetNextRecord(buffer, valid_bytes, &activity) == CUPTI_SUCCESS;) {
      if (record::is_recording() || activity->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
        reader.read(*activity);
      }
    }
    if (std::size_t dropped = 0;
        cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS &&
        dropped != 0) {
      record::warn(record::activities_dropped,
                   "CUPTI dropped records. Launches whose record was lost are counted as dropped; "
                   "lost copies and kernels of graphs are not counted.");
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Out of memory. The program runs on.
  }
  std::free(buffer);
}

}  // namespace kernlap::cuda_agent
