// Every construct is a zone. What else is recorded depends on its device:
//
// - The host's own processor runs a kernel or a copy inside the runtime's call. The time between
//   OMPT's two callbacks is then the work's own.
// - On any other device the callbacks may cover only the launch, so they time no work. A back end
//   that records the device gives the kernel its time, and the zone gives it its name.
#include "backends/openmp/agent/targets.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "backends/openmp/agent/places.hpp"
#include "backends/openmp/agent/region_source.hpp"
#include "backends/openmp/names.hpp"
#include "base/process.hpp"
#include "capture/per_thread.hpp"
#include "capture/pushed_zones.hpp"
#include "capture/shield.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::openmp_agent {
namespace {

using model::Direction;
using ompt::DataOperation;
using ompt::Endpoint;

constinit record::Id backend = 0;

struct TargetDevice {
  /// Only for the host's own processor, as nothing else is timed here.
  std::atomic<record::Id> id = 0;
  std::atomic<bool> is_driven_by_cuda = false;
};
/// By OpenMP's numbers.
constinit std::array<TargetDevice, 256> target_devices{};

struct ThreadState {
  // Of the target region that is under way.
  record::Id region_name = 0;
  int device = -1;
  // Of the kernel, copy or allocation that is under way.
  record::Ticks begin = record::no_ticks;
  std::int64_t begin_ns = 0;
};
constinit thread_local ThreadState thread_state;

/// "function:line" from a RegionSource's text; empty if it does not tell.
std::string function_and_line(std::string_view text) {
  std::array<std::string_view, 5> fields_from_the_end;
  for (std::string_view& field : fields_from_the_end) {
    const std::size_t semicolon = text.rfind(';');
    field = text.substr(semicolon + 1);
    text = text.substr(0, semicolon != std::string_view::npos ? semicolon : 0);
  }
  const std::string_view line = fields_from_the_end[3];
  const std::string_view function = fields_from_the_end[4];
  return line.empty() || line == "0" ? "" : std::string(function).append(":").append(line);
}

record::Id name_by_caller(const char* what, const void* return_address) {
  return capture::without_throwing([&] {
    const RegionSource& source = region_source();
    if (const std::string place = function_and_line(source.text != nullptr ? source.text : "");
        !place.empty()) {
      return record::define_name(std::string(what).append(" ").append(place));
    }
    const auto* after_call = static_cast<const char*>(
        source.return_address != nullptr ? source.return_address : return_address);
    // The byte before a return address lies inside the call, and so has its line.
    return name_at(what, after_call != nullptr ? after_call - 1 : nullptr);
  });
}

void push_zone(record::Id name) {
  if (auto* zones = capture::per_thread<capture::PushedZones>()) {
    zones->push(name);
  }
}

void pop_zone() {
  if (auto* zones = capture::per_thread<capture::PushedZones>()) {
    zones->pop();
  }
}

const TargetDevice& device_numbered(int number) {
  static constinit TargetDevice unknown;
  return static_cast<std::size_t>(number) < target_devices.size() ? target_devices[number]
                                                                  : unknown;
}

void on_device_initialize(int number, const char* type, void* /*device*/, ompt::Lookup /*lookup*/,
                          const char* /*documentation*/) noexcept {
  if (static_cast<std::size_t>(number) >= target_devices.size() || type == nullptr) {
    return;
  }
  // LLVM gives the architecture of a GPU as its type.
  target_devices[number].is_driven_by_cuda = std::string_view(type).starts_with("sm_");
  if (std::string_view(type) != "generic-64bit") {
    return;
  }
  capture::unnoticed([&] {
    target_devices[number].id = record::define(
        record::Device{.name = record::define_name(base::processor_name()),
                       .platform = record::define_name("OpenMP"),
                       .key = record::define_name("host device " + std::to_string(number)),
                       .resolution_ns = 1,
                       .backend = backend,
                       .is_cpu = 1});
  });
}

void begin_work(ThreadState& thread) {
  thread.begin = record::now();
  thread.begin_ns = base::monotonic_ns();
}

/// Writes work that has run inside its call, on this thread.
void end_work(const ThreadState& thread, record::Id device, record::Operation operation,
              std::span<const std::uint64_t> sizes) {
  const std::int64_t end_ns = base::monotonic_ns();
  const record::Ticks end = record::now();
  // Threads run their work side by side, so each is a queue.
  static constinit std::atomic<std::uint64_t> threads = 0;
  static thread_local const std::uint64_t queue_number = threads++;

  const bool is_kernel = operation.kind == model::Kind::kernel;
  operation.backend = backend;
  const record::Id operation_id = record::define(operation);
  const record::CallId id = record::runtime->unique_number();
  record::write_call({.backend = backend,
                      .operation = operation_id,
                      .id = id,
                      .begin = thread.begin,
                      .end = end,
                      .owns = record::OwnedWork::usually_one,
                      .flags = is_kernel ? std::uint16_t{0} : record::CallRecord::blocking,
                      .stack = record::take_stack(operation_id)});
  if (!record::write_work({.backend = backend,
                           .operation = operation_id,
                           .queue = record::define(record::Queue{queue_number, device}),
                           .call = id,
                           .stamps = {.start_ns = static_cast<std::uint64_t>(thread.begin_ns),
                                      .end_ns = static_cast<std::uint64_t>(end_ns)},
                           .sizes = sizes})) {
    record::runtime->count_dropped(is_kernel ? 1 : 0, is_kernel ? 0 : 1);
  }
}

const char* words_for(ompt::Construct construct) {
  switch (construct) {
    case ompt::Construct::target:
      return "target";
    case ompt::Construct::enter_data:
      return "target enter data";
    case ompt::Construct::exit_data:
      return "target exit data";
    case ompt::Construct::update:
      return "target update";
  }
  return "target construct";
}

void on_target(int kind, Endpoint endpoint, int device, void* /*task*/, void* /*target_task*/,
               void* /*target*/, const void* return_address) noexcept {
  ThreadState& thread = thread_state;
  if (endpoint == Endpoint::end) {
    pop_zone();
  } else if (endpoint == Endpoint::begin) {
    const auto construct = static_cast<ompt::Construct>(kind & ~ompt::construct_no_wait);
    const record::Id name = name_by_caller(words_for(construct), return_address);
    if (construct == ompt::Construct::target) {
      thread.region_name = name;
      thread.device = device;
      record::define(record::KernelLabel{name, record::define_name("__omp_offloading")});
    }
    push_zone(name);
  }
}

void on_submit(Endpoint endpoint, void* /*target*/, std::uint64_t* /*id*/,
               unsigned /*teams*/) noexcept {
  ThreadState& thread = thread_state;
  const TargetDevice& device = device_numbered(thread.device);
  if (endpoint == Endpoint::begin) {
    begin_work(thread);
  } else if (device.id != 0) {
    end_work(thread, device.id,
             {.name = thread.region_name, .call = record::define_name("omp target")}, {});
  } else if (!device.is_driven_by_cuda || !record::runtime->is_captured("cuda")) {
    record::warn("openmp_not_timed",
                 "OpenMP does not tell how long kernels take on this device. Its target regions "
                 "are zones, whose times are the host's. A kernel has a row only if the runtime "
                 "launched it through CUDA or HIP.");
  }
}

/// Returns the bytes that were noted for the address before.
std::int64_t exchange_allocation(const void* address, std::int64_t bytes) {
  return capture::without_throwing([&] {
    static constinit std::mutex mutex;
    static auto& allocations = *new std::map<const void*, std::int64_t>;
    const std::lock_guard lock(mutex);
    const std::int64_t earlier = std::exchange(allocations[address], bytes);
    if (bytes == 0) {
      allocations.erase(address);
    }
    return earlier;
  });
}

void record_copy(Endpoint endpoint, Direction direction, record::Id device, std::uint64_t bytes,
                 const void* return_address) {
  ThreadState& thread = thread_state;
  const char* what = direction == Direction::to_device ? "copy to device" : "copy to host";
  if (device == 0) {
    return endpoint == Endpoint::begin ? push_zone(name_by_caller(what, return_address))
                                       : pop_zone();
  }
  // The name is looked up outside the copy's time.
  static constinit thread_local record::Id name = 0;
  if (endpoint == Endpoint::begin) {
    name = name_by_caller(what, return_address);
    return begin_work(thread);
  }
  end_work(thread, device,
           {.kind = model::Kind::transfer,
            .direction = direction,
            .name = name,
            .call = record::define_name("omp target data")},
           {&bytes, 1});
}

void record_allocation(Endpoint endpoint, record::Id device, const void* address,
                       std::int64_t bytes) {
  if (endpoint == Endpoint::begin) {
    return begin_work(thread_state);
  }
  const record::Ticks end = record::now();
  const std::int64_t earlier_bytes = exchange_allocation(address, bytes);
  const bool has_failed = address == nullptr;
  const std::int64_t change = bytes != 0 ? bytes : -earlier_bytes;
  record::write_api_call({.backend = backend,
                          .operation = record::define_api_call(
                              backend, bytes != 0 ? "omp_target_alloc" : "omp_target_free"),
                          .begin = thread_state.begin,
                          .end = end,
                          .has_failed = has_failed,
                          .device = device,
                          .bytes = has_failed ? 0 : change});
}

void on_data_operation(Endpoint endpoint, void* /*target_task*/, void* /*target*/,
                       std::uint64_t* /*id*/, int kind, void* source, int source_device,
                       void* destination, int destination_device, std::size_t bytes,
                       const void* return_address) noexcept {
  const record::Id from = device_numbered(source_device).id;
  const record::Id to = device_numbered(destination_device).id;
  // On other devices, an allocation is recorded by the back end of the device, or not at all.
  switch (static_cast<DataOperation>(kind & ~ompt::data_operation_async)) {
    case DataOperation::to_device:
      return record_copy(endpoint, Direction::to_device, to, bytes, return_address);
    case DataOperation::from_device:
      return record_copy(endpoint, Direction::to_host, from, bytes, return_address);
    case DataOperation::allocate:
      if (to != 0 && bytes != 0) {
        record_allocation(endpoint, to, destination, static_cast<std::int64_t>(bytes));
      }
      return;
    case DataOperation::release:
      if (from != 0) {
        record_allocation(endpoint, from, source, 0);
      }
      return;
  }
}

}  // namespace

bool follow_targets(ompt::SetCallback set_callback) {
  backend = record::define_backend(openmp::backend_name, "thread");
  const auto set = [&](ompt::Event event, auto* callback) {
    return set_callback(event, reinterpret_cast<ompt::Function>(callback)) >= ompt::sometimes;
  };
  return set(ompt::Event::target, on_target) && set(ompt::Event::submit, on_submit) &&
         set(ompt::Event::data_operation, on_data_operation) &&
         set(ompt::Event::device_initialize, on_device_initialize);
}

}  // namespace kernlap::openmp_agent
