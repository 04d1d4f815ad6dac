// A stand-in for a HIP runtime that has the hook for tools, written from the runtime's source. It
// has two devices. A kernel takes as many nanoseconds as its first argument says, and a copy or a
// fill one for each byte. As in the real runtime, a command is reported only after a wait: by a
// thread of the runtime's own and a little late, unless the wait was for the whole device.
//
// Settings:  version  what hipRuntimeGetVersion gives; the size of a call's frame follows it
//
// A test can also call the functions at the end, whose names begin with `scripted_`.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "scripted_settings.hpp"

namespace {

constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int not_ready = 600;
constexpr std::uint32_t device_domain = 2;
constexpr std::uint32_t api_domain = 3;
constexpr std::uint32_t dispatch = 0;
constexpr std::uint32_t copy = 1;
constexpr std::uint32_t barrier = 2;
constexpr std::uint32_t kernel_kind = 0x11f0;
constexpr std::uint32_t graph_kernel_kind = 0x11f1;

struct Dim3 {
  std::uint32_t x, y, z;
};

struct Record {
  std::uint32_t domain, kind, operation;
  std::uint64_t correlation, begin_ns, end_ns;
  int node;
  std::uint64_t queue;
  std::uintptr_t bytes_or_name;
};

struct Node {
  const char* name;
  std::uint64_t ns;
};
using Graph = std::vector<Node>;

struct Stream {
  int device = 0;
  std::uint64_t number = 0;
  std::uint64_t busy_until_ns = 0;
  Graph* capture = nullptr;
  std::vector<Record> unreported;
};

struct Event {
  Stream* stream = nullptr;
  std::uint64_t reached_ns = 0;
};

std::atomic<int (*)(std::uint32_t, std::uint32_t, void*)> hook = nullptr;
const int version = static_cast<int>(scripted::setting("version", 60'342'134));
thread_local std::uint64_t correlation = 0;
thread_local int current_device = 0;
thread_local int last_error = 0;

struct State {
  std::recursive_mutex mutex;
  std::vector<Stream*> streams{new Stream{0, 0}, new Stream{1, 0}};
  std::map<const void*, const char*> stubs;
  std::uint64_t next_start_ns = 0;
  std::atomic<int> reporting_threads = 0;
};
State& state = *new State;

constexpr auto function_names = std::to_array<std::string_view>({"unknown",
                                                                 "hipDeviceGetName",
                                                                 "hipDeviceGetPCIBusId",
                                                                 "hipDeviceSynchronize",
                                                                 "hipDeviceTotalMem",
                                                                 "hipEventCreate",
                                                                 "hipEventDestroy",
                                                                 "hipEventElapsedTime",
                                                                 "hipEventQuery",
                                                                 "hipEventRecord",
                                                                 "hipEventSynchronize",
                                                                 "hipExtModuleLaunchKernel",
                                                                 "hipFree",
                                                                 "hipGetDevice",
                                                                 "hipGetDeviceCount",
                                                                 "hipGetLastError",
                                                                 "hipGraphInstantiate",
                                                                 "hipGraphLaunch",
                                                                 "hipLaunchKernel",
                                                                 "hipMalloc",
                                                                 "hipMemcpy",
                                                                 "hipMemcpyAsync",
                                                                 "hipMemsetAsync",
                                                                 "hipModuleGetFunction",
                                                                 "hipModuleLaunchKernel",
                                                                 "hipModuleLoad",
                                                                 "hipRuntimeGetVersion",
                                                                 "hipSetDevice",
                                                                 "hipStreamBeginCapture",
                                                                 "hipStreamCreate",
                                                                 "hipStreamEndCapture",
                                                                 "hipStreamSynchronize",
                                                                 "hipStreamWaitEvent"});

/// The id of a function, which is found at compile time.
struct FunctionId {
  consteval FunctionId(const char* name)  // NOLINT(google-explicit-constructor)
      : value(static_cast<std::uint32_t>(std::ranges::find(function_names, name) -
                                         function_names.begin())) {}
  std::uint32_t value;
};

/// In a frame, a pointer argument is followed by a copy of what it points to.
constexpr std::uint64_t pointee = 0;

/// Tells the hook of a call, for as long as it lives.
class TracedCall {
 public:
  template <class... Arguments>
  explicit TracedCall(FunctionId id, Arguments... arguments) : id_(id.value) {
    // The real frame is not initialised, so a tool that sets the wrong place makes it crash.
    const Phase crash = [](std::uint32_t, void*) { std::abort(); };
    phases()[0] = phases()[1] = crash;
    const auto tool = hook.load();
    is_traced_ = tool != nullptr && tool(api_domain, id_, frame_.data()) == 0;
    if (!is_traced_) {
      return;
    }
    std::memcpy(&correlation, frame_.data(), sizeof correlation);
    if (phases()[0] != nullptr) {
      [[maybe_unused]] std::size_t offset = 16;
      (put(offset, arguments), ...);
      phases()[0](id_, frame_.data());
    }
  }
  TracedCall(const TracedCall&) = delete;
  TracedCall& operator=(const TracedCall&) = delete;
  ~TracedCall() {
    if (is_traced_) {
      if (phases()[1] != nullptr) {
        phases()[1](id_, frame_.data());
      }
      correlation = 0;
    }
  }

 private:
  using Phase = void (*)(std::uint32_t, void*);

  Phase* phases() {
    const std::size_t newer_bytes = version < 70'300'000 ? 1520 : 1800;
    return reinterpret_cast<Phase*>(&frame_[(version < 60'000'000 ? 840 : newer_bytes) + 16]);
  }
  template <class Value>
  void put(std::size_t& offset, Value value) {
    offset = (offset + alignof(Value) - 1) / alignof(Value) * alignof(Value);
    std::memcpy(&frame_[offset], static_cast<const void*>(&value), sizeof value);
    offset += sizeof value;
  }

  std::uint32_t id_;
  bool is_traced_;
  alignas(8) std::array<std::byte, 2048> frame_;
};

/// Up to ROCm 6, every call sets the last error.
int finish(int error = 0) {
  return last_error = error;
}

template <class Value>
int give(Value* result, std::type_identity_t<Value> value) {
  *result = value;
  return finish();
}

std::uint64_t boot_ns() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return (time.tv_sec * 1'000'000'000ULL) + time.tv_nsec;
}

void sleep_until(std::uint64_t end_ns) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(end_ns - std::min(end_ns, boot_ns())));
}

Stream& stream_of(Stream* stream) {
  return stream != nullptr ? *stream : *state.streams[current_device];
}

bool is_timed(std::uint32_t operation) {
  const auto tool = hook.load();
  return tool != nullptr && tool(device_domain, operation, nullptr) == 0;
}

void enqueue(Stream& stream, std::uint32_t operation, std::uint32_t kind, std::uint64_t ns,
             std::uintptr_t bytes_or_name) {
  const std::lock_guard lock(state.mutex);
  const std::uint64_t start_ns = state.next_start_ns != 0
                                     ? std::exchange(state.next_start_ns, 0)
                                     : std::max(boot_ns(), stream.busy_until_ns);
  stream.busy_until_ns = start_ns + ns;
  if (is_timed(operation) || operation == barrier) {
    if (const auto tool = hook.load()) {
      tool(device_domain, operation, reinterpret_cast<void*>(1));
    }
    // The driver's first nodes are the processors.
    stream.unreported.push_back({device_domain, kind, operation, correlation, start_ns,
                                 start_ns + ns, 2 + stream.device, stream.number, bytes_or_name});
  }
}

void report(std::vector<Record> records) {
  for (Record& record : records) {
    if (is_timed(dispatch)) {
      hook.load()(device_domain, record.operation, &record);
    }
  }
}

std::vector<Record> wait_for(Stream& stream, std::uint64_t until_ns) {
  sleep_until(until_ns);
  const std::lock_guard lock(state.mutex);
  std::vector<Record>& all = stream.unreported;
  const auto running =
      std::ranges::find_if(all, [&](const Record& it) { return it.end_ns > until_ns; });
  std::vector<Record> ended(all.begin(), running);
  all.erase(all.begin(), running);
  return ended;
}

void report_later(std::vector<Record> records) {
  ++state.reporting_threads;
  std::thread([ended = std::move(records)]() mutable {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    report(std::move(ended));
    --state.reporting_threads;
  }).detach();
}

/// The real runtime does this when a program's device code is unregistered.
[[gnu::destructor]] void wait_for_reporting_threads() {
  while (state.reporting_threads != 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

int launch(const char* name, std::uint32_t block_items, void** arguments, Stream* on) {
  if (name == nullptr || block_items > 1024) {
    return finish(invalid_value);
  }
  const Node node{name, *static_cast<std::uint64_t*>(arguments[0])};
  if (Stream& stream = stream_of(on); stream.capture != nullptr) {
    stream.capture->push_back(node);
  } else {
    enqueue(stream, dispatch, kernel_kind, node.ns, reinterpret_cast<std::uintptr_t>(name));
  }
  return finish();
}

void enqueue_copy(std::size_t bytes, int direction, Stream* stream) {
  // They go from host to host, which needs no command; to the device; to the host; and within it.
  constexpr std::array<std::uint32_t, 4> kinds{0, 0x11f4, 0x11f3, 0x11f5};
  if (bytes != 0 && direction != 0) {
    enqueue(stream_of(stream), copy, kinds.at(direction), bytes, bytes);
  }
}

}  // namespace

// A module's function is simply its name.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" {

// clang-format off
void hipRegisterTracerCallback(int (*tool)(std::uint32_t, std::uint32_t, void*)) { hook = tool; }
const char* hipApiName(std::uint32_t id) { return function_names[id < function_names.size() ? id : 0].data(); }
const char* hipKernelNameRef(const char* function) { return function; }
const char* hipKernelNameRefByPtr(const void* stub, Stream*) { return state.stubs.contains(stub) ? state.stubs[stub] : nullptr; }
int hipGetStreamDeviceId(Stream* stream) { return stream_of(stream).device; }
const char* hipGetErrorName(int) { return "hipErrorScripted"; }
void* __hipRegisterFatBinary(void* binary) { return binary; }
void __hipRegisterFunction(void*, const void* stub, char*, const char* name, unsigned, void*, void*, void*, void*, int*) { state.stubs[stub] = name; }

int hipGetLastError() { const TracedCall call("hipGetLastError"); return std::exchange(last_error, 0); }
int hipRuntimeGetVersion(int* result) { const TracedCall call("hipRuntimeGetVersion"); return give(result, version); }
int hipGetDeviceCount(int* count) { const TracedCall call("hipGetDeviceCount"); return give(count, 2); }
int hipGetDevice(int* device) { const TracedCall call("hipGetDevice"); return give(device, current_device); }
int hipSetDevice(int device) { const TracedCall call("hipSetDevice", device); return device < 2 ? give(&current_device, device) : finish(invalid_value); }
int hipDeviceTotalMem(std::size_t* bytes, int) { const TracedCall call("hipDeviceTotalMem"); return give(bytes, std::size_t{1} << 30); }
int hipEventCreate(Event** event) { const TracedCall call("hipEventCreate"); return give(event, new Event); }
int hipEventDestroy(Event* event) { const TracedCall call("hipEventDestroy"); delete event; return finish(); }
int hipEventQuery(Event* event) { const TracedCall call("hipEventQuery"); return finish(event->reached_ns <= boot_ns() ? 0 : not_ready); }
int hipModuleLoad(void** module, const char*) { const TracedCall call("hipModuleLoad"); return give(module, &state); }
int hipModuleGetFunction(const char** function, void*, const char* name) { const TracedCall call("hipModuleGetFunction"); return give(function, strdup(name)); }
int hipGraphInstantiate(Graph** runnable, Graph* graph, void*, char*, std::size_t) { const TracedCall call("hipGraphInstantiate"); return give(runnable, graph); }
int hipFree(void* address) { const TracedCall call("hipFree", address); std::free(address); return finish(); }
// clang-format on

int hipDeviceGetName(char* name, int room, int device) {
  const TracedCall call("hipDeviceGetName");
  std::snprintf(name, room, "Scripted %s", device == 0 ? "MI300X" : "W7900");
  return finish();
}

int hipDeviceGetPCIBusId(char* text, int room, int device) {
  const TracedCall call("hipDeviceGetPCIBusId");
  std::snprintf(text, room, "0000:%s:00.0", device == 0 ? "c1" : "0a");
  return finish();
}

int hipMalloc(void** address, std::size_t bytes) {
  const TracedCall call("hipMalloc", address, pointee, bytes);
  *address = bytes <= std::size_t{1} << 30 ? std::malloc(1) : nullptr;
  return finish(*address != nullptr ? 0 : out_of_memory);
}

int hipStreamCreate(Stream** stream) {
  const TracedCall call("hipStreamCreate", stream);
  const std::lock_guard lock(state.mutex);
  return give(stream, state.streams.emplace_back(new Stream{current_device, state.streams.size()}));
}

int hipLaunchKernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, std::size_t shared,
                    Stream* stream) {
  const TracedCall call("hipLaunchKernel", stub, grid, block, arguments, pointee, shared, stream);
  return launch(hipKernelNameRefByPtr(stub, stream), block.x, arguments, stream);
}

int hipModuleLaunchKernel(const char* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          Stream* stream, void** arguments, void** /*extra*/) {
  const TracedCall call("hipModuleLaunchKernel", function, grid_x, grid_y, grid_z, block_x, block_y,
                        block_z, shared, stream, arguments);
  return launch(function, block_x, arguments, stream);
}

int hipExtModuleLaunchKernel(const char* function, unsigned items_x, unsigned items_y,
                             unsigned items_z, unsigned block_x, unsigned block_y, unsigned block_z,
                             std::size_t shared, Stream* stream, void** arguments) {
  const TracedCall call("hipExtModuleLaunchKernel", function, items_x, items_y, items_z, block_x,
                        block_y, block_z, shared, stream, arguments);
  return launch(function, block_x, arguments, stream);
}

int hipMemcpyAsync(void* target, void* source, std::size_t bytes, int direction, Stream* stream) {
  const TracedCall call("hipMemcpyAsync", target, source, bytes, direction, stream);
  enqueue_copy(bytes, direction, stream);
  return finish();
}

int hipMemcpy(void* target, void* source, std::size_t bytes, int direction) {
  const TracedCall call("hipMemcpy", target, source, bytes, direction);
  enqueue_copy(bytes, direction, nullptr);
  report(wait_for(stream_of(nullptr), stream_of(nullptr).busy_until_ns));
  return finish();
}

int hipMemsetAsync(void* target, int value, std::size_t bytes, Stream* stream) {
  const TracedCall call("hipMemsetAsync", target, value, bytes, stream);
  enqueue(stream_of(stream), copy, 0x1207, bytes, bytes);
  return finish();
}

int hipStreamBeginCapture(Stream* stream, int mode) {
  const TracedCall call("hipStreamBeginCapture", stream, mode);
  return stream != nullptr ? give(&stream->capture, new Graph) : finish(invalid_value);
}

int hipStreamEndCapture(Stream* stream, Graph** graph) {
  const TracedCall call("hipStreamEndCapture", stream, graph);
  return give(graph, std::exchange(stream->capture, nullptr));
}

/// ROCm 5 runs each node as a command of its own.
int hipGraphLaunch(Graph* graph, Stream* stream) {
  const TracedCall call("hipGraphLaunch", graph, stream);
  for (const Node& node : *graph) {
    enqueue(stream_of(stream), dispatch, version < 60'000'000 ? kernel_kind : graph_kernel_kind,
            node.ns, reinterpret_cast<std::uintptr_t>(node.name));
  }
  return finish();
}

int hipEventRecord(Event* event, Stream* stream) {
  const TracedCall call("hipEventRecord", event, stream);
  enqueue(stream_of(stream), barrier, 0x11fe, 0, 0);
  return give(event, {&stream_of(stream), stream_of(stream).busy_until_ns});
}

int hipEventSynchronize(Event* event) {
  const TracedCall call("hipEventSynchronize", event);
  report_later(wait_for(*event->stream, event->reached_ns));
  return finish();
}

int hipEventElapsedTime(float* ms, Event* start, Event* end) {
  const TracedCall call("hipEventElapsedTime");
  const auto ns = static_cast<std::int64_t>(end->reached_ns - start->reached_ns);
  return std::max(start->reached_ns, end->reached_ns) <= boot_ns()
             ? give(ms, static_cast<float>(ns) / 1e6F)
             : finish(not_ready);
}

int hipStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  const TracedCall call("hipStreamWaitEvent", stream, event, flags);
  std::uint64_t& busy_until_ns = stream_of(stream).busy_until_ns;
  return give(&busy_until_ns, std::max(busy_until_ns, event->reached_ns));
}

int hipStreamSynchronize(Stream* stream) {
  const TracedCall call("hipStreamSynchronize", stream);
  report_later(wait_for(stream_of(stream), stream_of(stream).busy_until_ns));
  return finish();
}

int hipDeviceSynchronize() {
  const TracedCall call("hipDeviceSynchronize");
  std::unique_lock lock(state.mutex);
  const std::vector<Stream*> streams = state.streams;
  lock.unlock();
  for (Stream* stream : streams) {
    if (stream->device == current_device) {
      report(wait_for(*stream, stream->busy_until_ns));
    }
  }
  return finish();
}

/// The next command starts at this time of CLOCK_BOOTTIME.
void scripted_start_next_at(std::uint64_t start_ns) {
  state.next_start_ns = start_ns;
}

/// Enqueues a command of any sort on the null stream, outside any call.
void scripted_enqueue(std::uint32_t operation, std::uint32_t kind, const char* name) {
  enqueue(stream_of(nullptr), operation, kind, 1000, reinterpret_cast<std::uintptr_t>(name));
}

/// Reports a graph of so many kernels at once, as fast as the hook takes them.
void scripted_flood(std::uint32_t count, const char* name) {
  const TracedCall call("hipGraphLaunch", name, static_cast<Stream*>(nullptr));
  const std::uint64_t start_ns = boot_ns();
  for (std::uint32_t index = 0; index < count && is_timed(dispatch); ++index) {
    Record record{device_domain,
                  graph_kernel_kind,
                  dispatch,
                  correlation,
                  start_ns + (2 * index),
                  start_ns + (2 * index) + 1,
                  2,
                  0,
                  reinterpret_cast<std::uintptr_t>(name)};
    hook.load()(device_domain, dispatch, &record);
  }
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
