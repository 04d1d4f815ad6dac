// The host's calls. The hook is not told what a call returns, and asking for the last error would
// change it. So a call's outcome is read from what the runtime did meanwhile.
#include <array>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "backends/hip/agent/agent.hpp"
#include "backends/hip/agent/calling_thread.hpp"
#include "backends/hip/agent/dependencies.hpp"
#include "capture/spin_lock.hpp"

namespace kernlap::hip_agent {
namespace {

using abi::argument_at;
using record::CallRecord;
using record::OwnedWork;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr std::size_t most_devices = 64;

/// While a stream is being captured into a graph, a launch may rightly make no command.
constinit std::atomic<int> capturing_streams = 0;
/// Counts the modules that were unloaded, as a later kernel may get the handle of one of theirs.
constinit std::atomic<std::uint32_t> module_generation = 0;
/// Stands for the call of a thread whose calls are the agent's own.
constexpr Function own_call;

void count(std::atomic<std::uint64_t>& counter_of_this_thread) {
  counter_of_this_thread.store(counter_of_this_thread.load(relaxed) + 1, relaxed);
}

bool has_no_device(const HipLibrary& library) {
  return library.devices->empty();
}

CallId take_id(CallingThread& thread) {
  constexpr CallId block = 256;
  static constinit std::atomic<CallId> next_block = block;
  if (thread.next_id % block == 0) [[unlikely]] {
    thread.next_id = next_block.fetch_add(block, relaxed);
  }
  return thread.next_id++;
}

int current_device(CallingThread& thread) {
  if (thread.device < 0) [[unlikely]] {
    thread.device = thread.library->api.stream_device(nullptr);
  }
  return thread.device;
}

/// The stream that the call names; null if the agent cannot tell it.
KnownStream* stream_of_call(CallingThread& thread, const std::byte* frame) {
  const std::int16_t offset = thread.function->stream_offset;
  if (offset == Function::unknown_stream || has_no_device(*thread.library)) {
    return nullptr;
  }
  const void* handle = offset >= 0 ? argument_at<const void*>(frame, offset) : nullptr;
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  const bool is_default = number <= abi::per_thread_stream;
  const void* key = handle;
  if (is_default) {
    // Each device has its own default streams. Their keys are addresses that no stream can have.
    static constinit std::array<char, most_devices> null_stream_keys{};
    const auto device = static_cast<std::size_t>(current_device(thread)) % most_devices;
    key = number == abi::per_thread_stream ? reinterpret_cast<const char*>(&thread) + device
                                           : &null_stream_keys[device];
  }
  KnownStream* stream = dependencies::stream_at(key);
  if (stream != nullptr && stream->device.load(relaxed) < 0) [[unlikely]] {
    stream->device = is_default ? thread.device : thread.library->api.stream_device(handle);
  }
  return stream;
}

void note_used_device(HipLibrary& library, int device) {
  const std::uint64_t bit = std::uint64_t{1} << (static_cast<std::size_t>(device) % most_devices);
  if (device >= 0 && (library.used_devices.load(relaxed) & bit) == 0) [[unlikely]] {
    library.used_devices |= bit;
  }
}

void note_enqueued(CallingThread& thread, const std::byte* frame, Ticks end) {
  if (KnownStream* stream = stream_of_call(thread, frame)) [[likely]] {
    dependencies::note_command(*stream, thread.id, end);
    note_used_device(*thread.library, stream->device.load(relaxed));
  } else {
    note_used_device(*thread.library, current_device(thread));
  }
}

[[gnu::noinline]] record::Id define_launch(const CallingThread& thread, const void* handle,
                                           bool is_valid) {
  const RuntimeApi& api = thread.library->api;
  const char* name = nullptr;
  if (!thread.function->takes_module_function) {
    name = api.name_of_host_stub(handle, nullptr);
  } else if (is_valid) {
    name = api.name_of_module_function(handle);  // it follows the pointer without a check
  }
  return record::define(
      record::Operation{.backend = backend,
                        .name = record::define_name(name != nullptr ? name : "(unknown)"),
                        .call = thread.function->name});
}

/// `is_valid` says that the runtime has accepted the handle.
record::Id operation_of_launch(CallingThread& thread, const void* handle, bool is_valid) {
  const std::uint32_t generation = module_generation.load(relaxed);
  const std::size_t hash = reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 40;
  CallingThread::KnownKernel& known = thread.kernels[hash % thread.kernels.size()];
  if (known.handle == handle && known.function == thread.function &&
      known.module_generation == generation) [[likely]] {
    return known.operation;
  }
  const record::Id operation = define_launch(thread, handle, is_valid);
  if (is_valid || !thread.function->takes_module_function) {
    known = {handle, thread.function, generation, operation};
  }
  return operation;
}

void record_plain_call(const CallingThread& thread, Ticks end) {
  record::write_api_call({.backend = backend,
                          .operation = thread.function->as_plain_call,
                          .begin = thread.begin,
                          .end = end,
                          .has_failed = has_no_device(*thread.library)});
}

void record_launch(CallingThread& thread, const std::byte* frame, Ticks end) {
  const Function& function = *thread.function;
  const bool is_enqueued = (thread.new_commands & 1U << abi::dispatch) != 0;
  if (!is_enqueued && is_capturing_a_graph()) [[unlikely]] {
    return record_plain_call(thread, end);
  }

  // A frame has a copy of a launch's configuration behind the pointer to it. The grid and the block
  // thus lie at the same place in every form.
  const bool has_config = function.form == LaunchForm::by_config;
  const bool has_sizes = function.form != LaunchForm::unsized &&
                         (!has_config || argument_at<const void*>(frame, 0) != nullptr);
  record::Sizes sizes{};
  for (std::size_t axis = 0; axis < 3 && has_sizes; ++axis) {
    const std::uint64_t grid = argument_at<std::uint32_t>(frame, 8 + (4 * axis));
    const std::uint64_t block = argument_at<std::uint32_t>(frame, 20 + (4 * axis));
    sizes[2 * axis] = function.form == LaunchForm::in_items ? grid : grid * block;
    sizes[(2 * axis) + 1] = block;
  }
  const record::Id operation = operation_of_launch(
      thread, argument_at<const void*>(frame, has_config ? 64 : 0), is_enqueued);
  if (is_enqueued) {
    count(thread.tally.launches);
    note_enqueued(thread, frame, end);
  }
  const bool is_written =
      record::write_call({.backend = backend,
                          .operation = operation,
                          .id = thread.id,
                          .begin = thread.begin,
                          .end = end,
                          .owns = OwnedWork::one_kernel,
                          .flags = is_enqueued ? std::uint16_t{0} : CallRecord::failed,
                          .sizes = {sizes.data(), has_sizes ? sizes.size() : 0},
                          .stack = record::take_stack(operation)});
  // A kernel that runs still counts without its call.
  if (!is_written && !is_enqueued) [[unlikely]] {
    record::runtime->count_dropped(1, 0);
  }
}

/// An empty graph, an empty copy and one between two places of the host make no command either, so
/// only the lack of a device shows that such a call was refused.
void record_graph_or_transfer(CallingThread& thread, const std::byte* frame, Ticks end) {
  const Function& function = *thread.function;
  const bool is_refused = has_no_device(*thread.library);
  const bool is_graph = function.role == Role::graph;
  // A graph's commands may have been made when it was instantiated.
  if (!is_refused && !is_graph && thread.new_commands == 0) {
    return record_plain_call(thread, end);
  }
  if (!is_refused) {
    count(thread.tally.other_commands);
    note_enqueued(thread, frame, end);
  }
  record::write_call(
      {.backend = backend,
       .operation = function.operation,
       .id = thread.id,
       .begin = thread.begin,
       .end = end,
       .owns = is_graph ? OwnedWork::any_number : OwnedWork::usually_one,
       .flags = static_cast<std::uint16_t>(function.flags | (is_refused ? CallRecord::failed : 0)),
       .stack = record::take_stack(function.operation)});
}

void record_wait_or_build(const CallingThread& thread, Ticks end) {
  const Function& function = *thread.function;
  record::write_wait_or_build(
      {.backend = backend,
       .operation = function.operation,
       .id = function.role != Role::build ? thread.id : 0,
       .begin = thread.begin,
       .end = end,
       .flags = has_no_device(*thread.library) ? CallRecord::failed : std::uint16_t{0},
       .stack = record::take_stack(function.operation)});
}

struct Allocation {
  std::int64_t bytes = 0;
  record::Id device = 0;
};

/// Puts an allocation in the place of what was known of an address, and returns that.
Allocation exchange_allocation(const void* address, Allocation allocation) {
  static constinit capture::SpinLock lock;
  return capture::without_throwing([&] {
    static auto& allocations = *new std::unordered_map<const void*, Allocation>;
    const std::lock_guard guard(lock);
    const Allocation earlier = std::exchange(allocations[address], allocation);
    if (allocation.bytes == 0) {
      allocations.erase(address);
    }
    return earlier;
  });
}

void record_allocation(CallingThread& thread, const std::byte* frame, Ticks end) {
  const std::vector<KnownDevice>& devices = *thread.library->devices;
  void* const* result = argument_at<void* const*>(frame, 0);
  const auto bytes = argument_at<std::int64_t>(frame, 16);
  // The runtime gives a null address when it runs out of memory.
  const bool has_failed =
      devices.empty() || result == nullptr || (*result == nullptr && bytes != 0);
  Allocation allocation;
  if (!has_failed) {
    const auto device = static_cast<std::size_t>(current_device(thread));
    allocation = {bytes, device < devices.size() ? devices[device].id : 0};
    exchange_allocation(*result, allocation);
    *record::runtime->allocated_bytes += static_cast<std::uint64_t>(bytes);
  }
  if (record::is_recording()) {
    record::write_api_call({backend, thread.function->operation, thread.begin, end, has_failed,
                            allocation.device, allocation.bytes});
  }
}

void record_release(const CallingThread& thread, const std::byte* frame, Ticks end) {
  const Allocation allocation = exchange_allocation(argument_at<const void*>(frame, 0), {});
  if (record::is_recording()) {
    record::write_api_call({backend, thread.function->operation, thread.begin, end,
                            has_no_device(*thread.library), allocation.device, -allocation.bytes});
  }
}

void set_capturing(KnownStream* stream, bool is_capturing) {
  if (stream != nullptr && stream->is_capturing.exchange(is_capturing) != is_capturing) {
    capturing_streams += is_capturing ? 1 : -1;
  }
}

/// For the calls that change what the agent knows of streams, events and modules.
void follow_call(CallingThread& thread, const std::byte* frame, Ticks end) {
  KnownStream* stream = stream_of_call(thread, frame);
  // During a capture, an event may only have become a node of the graph.
  const bool is_real = stream != nullptr && record::is_recording() && !is_capturing_a_graph();
  switch (thread.function->role) {
    case Role::event_record:
      return dependencies::note_event_record(argument_at<const void*>(frame, 0),
                                             is_real ? stream : nullptr);
    case Role::stream_waits_for_event:
      if (is_real) {
        dependencies::record_stream_wait_for_event(*stream, argument_at<const void*>(frame, 8),
                                                   thread.id, end);
      }
      return;
    case Role::begin_capture:
      // The runtime refuses to capture the null stream, or one that does not exist.
      return set_capturing(stream, stream != nullptr && stream->device >= 0 &&
                                       argument_at<const void*>(frame, 0) != nullptr);
    case Role::end_capture:
      return set_capturing(stream, false);
    case Role::stream_end:
      set_capturing(stream, false);
      if (stream != nullptr) {
        stream->device = -1;
        stream->set_latest(0, false);
      }
      return;
    case Role::module_end:
      ++module_generation;
      return;
    default:
      return;
  }
}

[[gnu::noinline]] void record_other_call(CallingThread& thread, const std::byte* frame, Ticks end) {
  switch (thread.function->role) {
    case Role::graph:
    case Role::transfer:
      return record_graph_or_transfer(thread, frame, end);
    case Role::device_wait:
    case Role::stream_wait:
    case Role::event_wait:
    case Role::build:
      return record_wait_or_build(thread, end);
    case Role::allocation:
      return record_allocation(thread, frame, end);
    case Role::release:
      return record_release(thread, frame, end);
    case Role::device_choice:
      thread.device = -1;
      return;
    default:
      follow_call(thread, frame, end);
      if (record::is_recording()) {
        record_plain_call(thread, end);
      }
  }
}

// The runtime calls these around the function. It fills in the arguments only for one that has an
// entry.

void on_entry(std::uint32_t /*id*/, std::byte* /*frame*/) noexcept {
  calling_thread->begin = record::now();
}

void on_entry_of_wait(std::uint32_t /*id*/, std::byte* frame) noexcept {
  CallingThread& thread = *calling_thread;
  const Ticks tick = record::now();
  if (thread.function->role == Role::event_wait) {
    dependencies::record_event_wait(argument_at<const void*>(frame, 0), thread.id, tick);
  } else if (thread.function->role == Role::device_wait) {
    dependencies::record_device_wait(current_device(thread), thread.id, tick);
  } else if (const KnownStream* stream = stream_of_call(thread, frame)) {
    dependencies::record_stream_wait(*stream, thread.id, tick);
  }
  thread.begin = record::now();
}

void on_return(std::uint32_t /*id*/, std::byte* frame) noexcept {
  const Ticks end = record::now();
  CallingThread& thread = *calling_thread;
  if (thread.function->role == Role::launch) [[likely]] {
    record_launch(thread, frame, end);
  } else {
    record_other_call(thread, frame, end);
  }
  thread.tally.latest_call.store(end, relaxed);
  thread.function = nullptr;
}

/// What the device records of the call will name. Commands that the runtime makes for other calls,
/// such as the fill of a new module's variables, have no call.
CallId correlation_of(CallingThread& thread) {
  thread.id = take_id(thread);
  switch (thread.function->role) {
    case Role::launch:
      return thread.id |= of_a_launch;
    case Role::graph:
      return thread.id |= of_a_graph;
    case Role::transfer:
      return thread.id;
    default:
      return 0;
  }
}

[[gnu::noinline]] bool start_from_this_call(HipLibrary& library, CallingThread& thread,
                                            std::uint32_t id) {
  if (library.state == HipLibrary::State::unused) {
    thread.function = &own_call;
    capture::unnoticed([&] { start_library(library, id); });
    thread.function = nullptr;
  }
  return library.state == HipLibrary::State::whole;
}

}  // namespace

int on_call(HipLibrary& library, std::uint32_t id, std::byte* frame) {
  CallingThread* thread = calling_thread != nullptr ? calling_thread : add_calling_thread();
  if (thread == nullptr || thread->function != nullptr || id >= library.functions.size())
      [[unlikely]] {
    return abi::decline;
  }
  if (library.state.load(std::memory_order_acquire) != HipLibrary::State::whole &&
      !start_from_this_call(library, *thread, id)) [[unlikely]] {
    return abi::decline;
  }
  const Function& function = library.functions[id];
  if (function.role == Role::ignored ||
      (!record::is_recording() && !is_always_followed(function.role))) {
    return abi::decline;
  }
  if (thread->library != &library) [[unlikely]] {
    thread->library = &library;
    thread->device = -1;
  }
  thread->function = &function;
  thread->new_commands = 0;

  const CallId correlation = correlation_of(*thread);
  const bool waits = function.role >= Role::device_wait && function.role <= Role::event_wait;
  const abi::PhaseFunction entry = waits ? on_entry_of_wait : on_entry;
  const abi::PhaseFunction exit = on_return;
  std::byte* phase_functions = frame + library.phase_functions_offset;
  std::memcpy(frame, &correlation, sizeof correlation);
  std::memcpy(phase_functions, static_cast<const void*>(&entry), sizeof entry);
  std::memcpy(phase_functions + sizeof entry, static_cast<const void*>(&exit), sizeof exit);
  return abi::accept;
}

void note_new_command(std::uint32_t operation) {
  if (calling_thread != nullptr) {
    calling_thread->new_commands |= 1U << operation;
  }
}

void hide_calls_of_this_thread() {
  if (CallingThread* thread = add_calling_thread()) {
    thread->function = &own_call;
  }
}

bool is_capturing_a_graph() {
  return capturing_streams.load(relaxed) > 0;
}

}  // namespace kernlap::hip_agent
