#include "import/pytorch/reader.hpp"

#include <algorithm>
#include <array>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/names.hpp"

namespace kernlap::imports::pytorch {
namespace {

// The names with capitals are those of 2020 and 2021. The categories gpu_user_annotation and
// cuda_sync lie on a device's rows too, but are no work.
constexpr auto work_categories =
    std::to_array<std::pair<std::string_view, WorkRole>>({{"kernel", WorkRole::kernel},
                                                          {"Kernel", WorkRole::kernel},
                                                          {"gpu_memcpy", WorkRole::copy},
                                                          {"Memcpy", WorkRole::copy},
                                                          {"gpu_memset", WorkRole::fill},
                                                          {"Memset", WorkRole::fill}});

constexpr auto host_categories = std::to_array<std::pair<std::string_view, HostRole>>(
    {{"cpu_op", HostRole::framework_operator},
     {"python_function", HostRole::frame},
     {"cuda_runtime", HostRole::call},
     {"cuda_driver", HostRole::call},
     {"user_annotation", HostRole::annotation},
     {"Operator", HostRole::framework_operator},
     {"Runtime", HostRole::call},
     {"xpu_runtime", HostRole::call},
     {"xpu_driver", HostRole::call}});

template <class Table>
[[gnu::flatten]] const auto* find_category(const Table& table, std::string_view category) {
  const auto* found = std::ranges::find(table, category, &Table::value_type::first);
  return found != table.end() ? &found->second : nullptr;
}

/// A file that was merged from several ranks' has the same correlation ids in each.
Scope scope_of(const json::ChromeEvent& event) {
  return static_cast<Scope>(event.arguments["rank"].integer_or(0));
}

Sizes sizes_in(json::Value list) {
  return {list.element(0).integer_or(0), list.element(1).integer_or(1),
          list.element(2).integer_or(1)};
}

/// Before 2022, annotations had the category of operators.
bool is_annotation_among_operators(const json::ChromeEvent& event) {
  if (event.category == "Operator") {
    return !is_named_as_operator(event.name) && !event.name.ends_with('_');
  }
  return has_part(event.name, "#") && !event.name.starts_with("autograd::");
}

}  // namespace

void Reader::read_device_properties(json::Value devices) {
  has_recognised_the_file_ = true;
  for (const json::Value entry : devices) {
    model::Device device{.name = std::string(entry["name"].text()),
                         .compute_units = as_count(entry["numSms"].integer_or(0)),
                         .max_group_size = as_count(entry["maxThreadsPerBlock"].integer_or(0)),
                         .memory_bytes = as_bytes(entry["totalGlobalMem"].integer_or(0))};
    // AMD's devices state a compute capability too, which means something else.
    const bool is_amd = entry["warpSize"].integer_or(0) == 64 || has_part(device.name, "AMD") ||
                        entry["maxSharedMemoryPerMultiProcessor"].exists();
    if (is_amd) {
      backend_ = "hip";
    } else {
      device.unit = nvidia_unit_limits(entry["computeMajor"].integer_or(0),
                                       entry["computeMinor"].integer_or(0));
      prefer_stated(device.unit.registers, entry["regsPerMultiprocessor"].integer_or(0));
      prefer_stated(device.unit.shared_bytes, entry["sharedMemPerMultiprocessor"].integer_or(0));
    }
    prefer_stated(device.unit.shared_bytes,
                  entry["maxSharedMemoryPerMultiProcessor"].integer_or(0));
    prefer_stated(device.unit.items, entry["maxThreadsPerMultiprocessor"].integer_or(0));
    prefer_stated(device.unit.warp_size, entry["warpSize"].integer_or(0));
    properties_[entry["id"].integer_or(std::ssize(properties_))] = std::move(device);
  }
}

void Reader::read_distributed_info(json::Value info) {
  has_recognised_the_file_ = true;
  if (info["rank"].integer_or(-1) >= 0 && info["world_size"].integer() != 1) {
    trace_.run.rank = info["rank"].integer();
  }
}

std::uint32_t Reader::thread_of(const json::ChromeEvent& event) {
  return trace_.thread(event.pid.integer_or(0), event.tid.integer_or(0));
}

std::uint32_t Reader::stream_of(const json::ChromeEvent& event, json::Value number) {
  const std::int64_t device = event.arguments["device"].integer_or(event.pid.integer_or(0));
  // In a file that was merged, each rank's devices have the same numbers, and only their pids
  // differ.
  const std::int64_t row = event.arguments["rank"].exists() ? event.pid.integer_or(device) : device;
  device_numbers_.try_emplace(static_cast<std::uint32_t>(row), device);
  const std::int64_t stream =
      number.exists() ? number.integer_or(0) : first_integer_in(event.tid.text()).value_or(0);
  return trace_.stream(scope_of(event), row, stream);
}

std::uint32_t Reader::launch_of(json::Value arguments) {
  const json::Value grid = arguments["grid"];
  if (!grid.exists()) {
    return 0;
  }
  Launch launch = launch_of_groups(sizes_in(grid), sizes_in(arguments["block"]));
  launch.registers = as_count(arguments["registers per thread"].integer_or(0));
  launch.shared_bytes = as_count(arguments["shared memory"].integer_or(0));
  return trace_.launches.add(launch);
}

void Reader::read_event(const json::ChromeEvent& event) {
  if (event.phase == "M") {
    read_metadata(event);
  } else if (event.phase == "i" && event.name == "[memory]") {
    read_memory_event(event);
  }
  if (event.phase != "X") {
    return;
  }
  if (event.category == "cuda_sync") {
    read_synchronisation(event);
    return;
  }
  const HostRole* host_role = find_category(host_categories, event.category);
  const WorkRole* work_role = find_category(work_categories, event.category);
  if (host_role == nullptr && work_role == nullptr) {
    has_recognised_the_file_ = has_recognised_the_file_ || event.category == "Trace";
    return;
  }
  const std::optional<json::ChromeEvent::Times> times = event.times();
  if (work_role != nullptr) {
    read_work(event, *work_role, times.value_or(json::ChromeEvent::Times{}));
  } else if (times) {
    read_host_event(event, *host_role, *times);
  } else {
    count_as_lost(event);
  }
}

void Reader::count_as_lost(const json::ChromeEvent& event) {
  const WorkRole* role = find_category(work_categories, event.category);
  ++(role != nullptr && *role == WorkRole::kernel ? trace_.losses.kernels
                                                  : trace_.losses.other_events);
}

void Reader::read_metadata(const json::ChromeEvent& event) {
  const std::string_view name = event.arguments["name"].text();
  if (event.name == "process_name" && event.pid.integer()) {
    trace_.process_names[*event.pid.integer()] = name;
  } else if (event.name == "thread_name" && event.pid.integer()) {
    trace_.thread_names[thread_of(event)] = trimmed(name);
  }
}

/// These are the steps of PyTorch's caching allocator, which take no time that the file tells.
void Reader::read_memory_event(const json::ChromeEvent& event) {
  const std::optional<std::int64_t> time_ns = parse_microseconds(event.start_us);
  const std::int64_t bytes = event.arguments["Bytes"].integer_or(0);
  const bool is_on_host = event.arguments["Device Type"].integer_or(0) == 0;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 53;
  if (!time_ns || is_on_host || bytes == 0 || bytes > most_bytes || bytes < -most_bytes) {
    return;
  }
  HostType type{.role = HostRole::allocation,
                .name = trace_.texts.add(bytes > 0 ? "tensor allocated" : "tensor freed"),
                .thread = thread_of(event),
                .device = static_cast<std::uint32_t>(event.arguments["Device Id"].integer_or(0)),
                .bytes = bytes};
  trace_.add_host_event(type, *time_ns, *time_ns);
  const auto [first, is_new] = first_allocations_.try_emplace(type.device);
  if (is_new || *time_ns < first->second.time_ns) {
    const std::int64_t total = event.arguments["Total Allocated"].integer_or(-1);
    type.bytes = total >= 0 && total <= most_bytes ? total - bytes : 0;
    first->second = {*time_ns, type};
  }
}

void Reader::add_memory_held_before() {
  for (auto& [device, first] : first_allocations_) {
    if (first.type.bytes > 0) {
      first.type.name = trace_.texts.add("tensors allocated before the trace");
      trace_.add_host_event(first.type, first.time_ns - 1, first.time_ns - 1);
    }
  }
}

void Reader::read_work(const json::ChromeEvent& event, WorkRole role,
                       json::ChromeEvent::Times times) {
  const json::Value arguments = event.arguments;
  const json::Value stream = arguments["stream"];
  const json::Value correlation = arguments["correlation"];
  // Other tools use the category "kernel" too.
  has_recognised_the_file_ = has_recognised_the_file_ || correlation.exists();
  has_fractions_of_microseconds_ =
      has_fractions_of_microseconds_ || times.begin_ns % 1000 != 0 || times.end_ns % 1000 != 0;
  WorkType type{.role = role, .stream = stream_of(event, stream)};
  // ROCm 7.1 gives its copies the category of kernels.
  if (role == WorkRole::copy || event.name.starts_with("MEMORY_COPY_")) {
    type.role = role_of_copy(event.name);
    if (has_part(event.name, "Pageable")) {
      type.flags = model::Site::pageable;
    } else if (has_part(event.name, "Pinned")) {
      type.flags = model::Site::pinned;
    }
  }
  if (type.role == WorkRole::kernel) {
    type.name = trace_.texts.add(event.name);
    type.launch = launch_of(arguments);
  } else {
    type.bytes = as_bytes(arguments["bytes"].integer_or(0));
  }
  if (arguments["graph id"].integer_or(0) != 0 || arguments["graph node id"].integer_or(0) != 0) {
    type.flags |= model::Site::replay;
  }
  trace_.add_work(type, times.begin_ns, times.end_ns, correlation.integer_or(0));
}

void Reader::read_host_event(const json::ChromeEvent& event, HostRole role,
                             json::ChromeEvent::Times times) {
  const json::Value arguments = event.arguments;
  HostType type{.role = role, .thread = thread_of(event), .scope = scope_of(event)};
  std::int64_t correlation = 0;
  if (role == HostRole::call) {
    type.name = trace_.texts.add(plain_call_name(event.name));
    type.launch = launch_of(arguments);
    correlation = arguments["correlation"].integer_or(0);
    if (event.name.starts_with("hip")) {
      backend_ = "hip";
    } else if (event.category.starts_with("xpu")) {
      backend_ = "xpu";
    }
  } else if (role == HostRole::frame) {
    // The address of an object would make each call of a built-in method a function of its own.
    const bool has_address = event.name.starts_with("<built-in") && has_part(event.name, " at 0x");
    type.name = has_address ? trace_.texts.add(std::string(part_before(event.name, " at 0x")) + '>')
                            : trace_.texts.add(event.name);
  } else {
    type.name = trace_.texts.add(event.name);
    type.stack = trace_.texts.add(arguments["Call stack"].text());
    has_recognised_the_file_ = has_recognised_the_file_ || arguments["External id"].exists();
  }
  if (role == HostRole::framework_operator && is_annotation_among_operators(event)) {
    type.role = HostRole::annotation;
  } else if (role == HostRole::framework_operator && OperatorCosts::is_known(event.name)) {
    const json::Value shapes = arguments["Input Dims"];
    type.attributes =
        costs_.attributes_of(event.name, {shapes.exists() ? shapes : arguments["Input dims"],
                                          arguments["Input type"], arguments["Concrete Inputs"]});
  }
  trace_.add_host_event(type, times.begin_ns, times.end_ns, correlation);
}

void Reader::read_synchronisation(const json::ChromeEvent& event) {
  const json::Value arguments = event.arguments;
  Synchronisation wait{.stream = stream_of(event, arguments["stream"])};
  // The file has -1 where the event was recorded before the trace began.
  if (const std::int64_t record = arguments["wait_on_cuda_event_record_corr_id"].integer_or(0);
      record > 0) {
    wait.event_record = static_cast<Correlation>(record);
    wait.event_stream = stream_of(event, arguments["wait_on_stream"]);
  }
  const auto correlation = static_cast<Correlation>(arguments["correlation"].integer_or(0));
  trace_.synchronisations[call_key(scope_of(event), correlation)] = wait;
}

void Reader::finish() {
  add_memory_held_before();
  trace_.backend = backend_.empty() ? "cuda" : backend_;
  for (auto& [row, device] : trace_.devices) {
    // With ROCm, a kernel names its device by a node of the system, which the list need not have.
    // The devices of one machine are then taken to be alike.
    auto known = properties_.find(device_numbers_[row]);
    if (known == properties_.end() && trace_.backend == "hip") {
      known = properties_.begin();
    }
    if (known != properties_.end()) {
      device = known->second;
    }
    device.resolution_ns = has_fractions_of_microseconds_ ? 1 : 1000;
  }
  // Times count from 1970 unless the file has named another base.
  trace_.epoch_offset_ns = trace_.epoch_offset_ns.value_or(0);
}

}  // namespace kernlap::imports::pytorch
