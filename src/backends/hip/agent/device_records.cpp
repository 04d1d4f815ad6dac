// The kernels and transfers that have ended. The runtime reports them on a thread of its own, or on
// one of the program's that waits.
#include <array>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "backends/hip/agent/agent.hpp"

namespace kernlap::hip_agent {
namespace {

using abi::CommandKind;
using model::Direction;

/// How far CLOCK_BOOTTIME is ahead of the monotonic clock: the time that the machine has slept.
std::int64_t measure_time_asleep_ns() {
  const auto boot_ns = [] {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return (std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec;
  };
  // A reading errs only upwards, by the time between the two calls.
  std::int64_t least_ns = INT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::int64_t monotonic_ns = base::monotonic_ns();
    least_ns = std::min(least_ns, boot_ns() - monotonic_ns);
  }
  return least_ns;
}

/// It is measured anew for each second of stamps, as the machine may have slept meanwhile.
std::uint64_t time_asleep_ns(std::uint64_t stamp_ns) {
  static constinit std::atomic<std::int64_t> known_ns = 0;
  static constinit std::atomic<std::uint64_t> measured_at_ns = 0;
  constexpr std::uint64_t second_ns = 1'000'000'000;
  if (stamp_ns - measured_at_ns.load(std::memory_order_relaxed) + second_ns > 2 * second_ns)
      [[unlikely]] {
    // Keeping the old value through the noise of measuring keeps the gaps between commands exact.
    constexpr std::int64_t noise_ns = 100'000;
    if (const std::int64_t now_ns = measure_time_asleep_ns();
        std::abs(now_ns - known_ns) > noise_ns) {
      known_ns = now_ns;
    }
    measured_at_ns = stamp_ns;
  }
  return static_cast<std::uint64_t>(known_ns.load(std::memory_order_relaxed));
}

/// The name is null for a kind that kernlap does not know.
std::pair<const char*, Direction> describe_transfer(CommandKind kind) {
  switch (kind) {
    case CommandKind::read_buffer:
    case CommandKind::read_rectangle:
    case CommandKind::read_image:
      return {"copy to host", Direction::to_host};
    case CommandKind::write_buffer:
    case CommandKind::write_rectangle:
    case CommandKind::write_image:
      return {"copy to device", Direction::to_device};
    case CommandKind::copy_buffer:
    case CommandKind::copy_rectangle:
    case CommandKind::copy_image:
    case CommandKind::copy_image_to_buffer:
    case CommandKind::copy_buffer_to_image:
      return {"copy on device", Direction::on_device};
    case CommandKind::fill_buffer:
    case CommandKind::fill_image:
      return {"memset", Direction::on_device};
    default:
      return {nullptr, Direction::none};
  }
}

[[gnu::cold, gnu::noinline]] void warn_of_unknown_record(const abi::DeviceRecord& command) {
  capture::without_throwing([&] {
    record::warn("hip_unknown_record",
                 "The HIP runtime reported commands of a kind that kernlap does not know (" +
                     std::to_string(static_cast<std::uint32_t>(command.kind)) +
                     "). They are left out, so the device may have been busier than it seems. "
                     "Update kernlap.");
  });
}

/// Defining hashes the whole definition, so a thread keeps its latest.
struct RecentDefinitions {
  const HipLibrary* library = nullptr;
  int node = 0;
  record::Id device = 0;
  std::uint64_t queue_number = 0;
  record::Id queue = 0;
};

record::Id queue_of(const HipLibrary& library, const abi::DeviceRecord& command) {
  static constinit thread_local RecentDefinitions of_this_thread;
  RecentDefinitions& recent = of_this_thread;
  if (recent.library != &library || recent.node != command.node) [[unlikely]] {
    recent = {&library, command.node,
              capture::unnoticed([&] { return device_at_node(library, command.node); })};
  }
  if (recent.queue == 0 || recent.queue_number != command.queue) {
    recent.queue_number = command.queue;
    recent.queue = record::define(record::Queue{.number = command.queue, .device = recent.device});
  }
  return recent.queue;
}

/// 0 for a kind that kernlap does not know.
record::Id operation_of(const abi::DeviceRecord& command) {
  record::Operation operation{.backend = backend};
  if ((command.correlation & of_a_graph) != 0 || command.kind == CommandKind::graph_kernel) {
    operation.flags = record::Operation::replay;
  }
  const char* name = nullptr;
  if (command.operation == abi::copy) {
    operation.kind = model::Kind::transfer;
    std::tie(name, operation.direction) = describe_transfer(command.kind);
  } else if (command.kind == CommandKind::kernel || command.kind == CommandKind::graph_kernel) {
    const bool has_name = command.kernel_name != nullptr && *command.kernel_name != '\0';
    name = has_name ? command.kernel_name : "(unknown)";
  }
  if (name == nullptr) {
    return 0;
  }
  operation.name = record::define_name(name);
  return record::define(operation);
}

}  // namespace

void on_device_record(const HipLibrary& library, const abi::DeviceRecord& command) {
  if (command.operation == abi::barrier) {
    return;  // it does no work
  }
  const bool is_known_layout =
      command.domain == abi::Domain::device && command.operation <= abi::copy;
  const record::Id operation = is_known_layout ? operation_of(command) : 0;
  if (operation == 0) [[unlikely]] {
    return warn_of_unknown_record(command);
  }
  const bool is_kernel = command.operation == abi::dispatch;
  const bool is_of_a_launch = is_kernel && (command.correlation & of_a_launch) != 0;
  // A stamp of 0 stays 0, which says that there is none.
  const std::uint64_t asleep_ns = time_asleep_ns(command.end_ns);
  const auto on_host = [&](std::uint64_t stamp_ns) {
    return stamp_ns != 0 ? stamp_ns - asleep_ns : 0;
  };
  const bool is_written = record::write_work(
      {.backend = backend,
       .operation = operation,
       .queue = queue_of(library, command),
       .call = command.correlation,
       .stamps = {.start_ns = on_host(command.start_ns), .end_ns = on_host(command.end_ns)},
       .sizes = {&command.bytes, is_kernel ? 0U : 1U}});
  if (!is_written) [[unlikely]] {
    // A kernel with a call of its own is counted when the call finds no work.
    record::runtime->count_dropped(is_kernel && !is_of_a_launch ? 1 : 0, is_kernel ? 0 : 1);
    record::warn_work_dropped(records_dropped,
                              "The collector fell behind, and HIP records were lost.");
  }
  (is_of_a_launch ? records_of_launches : other_records).fetch_add(1, std::memory_order_release);
}

}  // namespace kernlap::hip_agent
