// Devices and contexts: all that the agent asks of the driver itself.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/agent/call_parameters.hpp"
#include "backends/cuda/names.hpp"
#include "base/library.hpp"

namespace kernlap::cuda_agent {
namespace {

struct KnownDevice {
  std::atomic<record::Id> id = 0;
  /// CUPTI's id of the first context that was seen on it, plus one; 0 before that.
  std::atomic<std::uint64_t> first_context = 0;
};
constinit std::array<KnownDevice, 256> devices{};
constinit std::atomic<bool> are_devices_described = false;
constinit std::array<std::atomic<cupti::Context>, 256> contexts{};

/// The arguments must have exactly the types that the driver's function takes.
template <class... Arguments>
bool ask_driver(const char* name, Arguments... arguments) {
  int (*function)(Arguments...) = nullptr;
  is_own_call = true;
  const bool succeeded =
      base::Library::loaded(cuda::driver_name).find(name, function) && function(arguments...) == 0;
  is_own_call = false;
  return succeeded;
}

/// What can be said without the driver.
record::Device unnamed_device(std::uint32_t index) {
  return {.name = record::define_name("CUDA device " + std::to_string(index)),
          .platform = record::define_name("CUDA"),
          .key = record::define_name(std::to_string(index)),
          .backend = backend};
}

record::Device describe_device(std::uint32_t index) {
  record::Device description = unnamed_device(index);
  int device = static_cast<int>(index);
  ask_driver("cuDeviceGet", &device, device);
  if (std::array<char, 256> name{}; ask_driver("cuDeviceGetName", name.data(), 255, device)) {
    description.name = record::define_name(name.data());
  }
  // Processes may number the devices differently, so the UUID is the key.
  if (std::array<std::uint8_t, 16> uuid{}; ask_driver("cuDeviceGetUuid_v2", uuid.data(), device)) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string key;
    for (const std::uint8_t byte : uuid) {
      key.append({digits[byte / 16], digits[byte % 16]});
    }
    description.key = record::define_name(key);
  }
  if (int version = 0; ask_driver("cuDriverGetVersion", &version)) {
    description.driver = record::define_name(std::to_string(version / 1000) + '.' +
                                             std::to_string(version % 1000 / 10));
  }
  const auto attribute = [device](cupti::DeviceAttribute name) {
    int value = 0;
    ask_driver("cuDeviceGetAttribute", &value, static_cast<int>(name), device);
    return static_cast<std::uint32_t>(value);
  };
  using enum cupti::DeviceAttribute;
  description.max_group_size = attribute(threads_per_block);
  description.compute_units = attribute(multiprocessors);
  description.unit = {.items = attribute(threads_per_multiprocessor),
                      .groups = attribute(blocks_per_multiprocessor),
                      .registers = attribute(registers_per_multiprocessor),
                      .shared_bytes = attribute(shared_bytes_per_multiprocessor),
                      .reserved_shared_bytes = attribute(reserved_shared_bytes_per_block),
                      .warp_size = attribute(warp_size)};
  ask_driver("cuDeviceTotalMem_v2", &description.memory_bytes, device);
  return description;
}

/// A device keeps the first description that it gets.
void define_device(KnownDevice& device, const record::Device& description) {
  record::Id none = 0;
  device.id.compare_exchange_strong(none, record::define(description));
}

/// This runs inside a callback, where the driver must not be asked. So the flush thread asks, and
/// the wait for it is bounded, as the caller may hold a lock of the driver's.
void await_description(KnownDevice& device, std::uint32_t index) {
  wake_flush_thread();
  for (int waited_ms = 0; device.id == 0 && !are_devices_described && waited_ms < 500;
       ++waited_ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (device.id == 0) {
    define_device(device, unnamed_device(index));
  }
}

}  // namespace

void describe_devices() {
  // Until there is a context, the driver may still be starting.
  int count = 0;
  if (are_devices_described || (count_contexts() == 0 && !has_attached_late) ||
      !ask_driver("cuDeviceGetCount", &count)) {
    return;
  }
  for (std::uint32_t index = 0; index < std::min<std::size_t>(count, devices.size()); ++index) {
    define_device(devices[index], describe_device(index));
  }
  are_devices_described = true;
}

record::Id define_queue(std::uint32_t device, std::uint32_t context, std::uint32_t stream) {
  if (device >= devices.size()) {
    return record::define(record::Queue{stream, record::define(unnamed_device(device))});
  }
  KnownDevice& known = devices[device];
  if (known.id == 0) [[unlikely]] {
    await_description(known, device);
  }
  // Stream ids are unique only within a context. Most programs have one context on a device, and
  // see CUPTI's own ids. Stream 7 of a further context, the third, is numbered 3000007.
  constexpr std::uint64_t streams_per_context = 1'000'000;
  std::uint64_t first = 0;
  const bool is_first =
      known.first_context.compare_exchange_strong(first, context + 1ULL) || first == context + 1ULL;
  return record::define(
      record::Queue{stream + (is_first ? 0 : context * streams_per_context), known.id});
}

record::Id device_of(cupti::Context context) {
  std::uint32_t index = 0;
  if (context == nullptr || api.device_of_context == nullptr ||
      api.device_of_context(context, &index) != cupti::Result::success || index >= devices.size()) {
    return 0;
  }
  if (devices[index].id == 0) {
    await_description(devices[index], index);
  }
  return devices[index].id;
}

void add_context(cupti::Context context) {
  const auto is_it = [context](cupti::Context known) { return known == context; };
  if (context == nullptr || std::ranges::any_of(contexts, is_it)) {
    return;
  }
  for (std::atomic<cupti::Context>& slot : contexts) {
    if (cupti::Context none = nullptr; slot.compare_exchange_strong(none, context)) {
      break;
    }
  }
  if (!are_devices_described) {
    wake_flush_thread();
  }
}

void remove_context(cupti::Context context) {
  // Two threads may have added it at the same time.
  for (std::atomic<cupti::Context>& slot : contexts) {
    cupti::Context expected = context;
    slot.compare_exchange_strong(expected, nullptr);
  }
}

std::size_t count_contexts() {
  return std::ranges::count_if(contexts, [](cupti::Context it) { return it != nullptr; });
}

void wait_for_all_contexts() {
  for (cupti::Context context : contexts) {
    if (context != nullptr && ask_driver("cuCtxPushCurrent_v2", context)) {
      ask_driver("cuCtxSynchronize");
      ask_driver("cuCtxPopCurrent_v2", &context);
    }
  }
}

}  // namespace kernlap::cuda_agent
