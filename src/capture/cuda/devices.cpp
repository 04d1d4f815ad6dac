#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <string>

#include "capture/cuda/agent.hpp"
#include "platform/library.hpp"

namespace kernlap::cuda_agent {
namespace {

constinit std::array<std::atomic<record::Id>, 256> device_ids{};
constinit std::array<std::atomic<CUcontext>, 256> contexts{};

template <class Function, class... Arguments>
bool ask_driver(const char* name, Arguments... arguments) {
  Function* function = nullptr;
  is_own_call = true;
  const bool succeeded =
      platform::Library::loaded(platform::cuda_driver_name).find(name, function) &&
      function(arguments...) == CUDA_SUCCESS;
  is_own_call = false;
  return succeeded;
}

record::Device describe_device(std::uint32_t index) {
  CUdevice device = static_cast<int>(index);
  std::array<char, 256> name{};
  CUuuid uuid{};
  int version = 0;
  int units = 0;
  int group_size = 0;
  std::size_t memory_bytes = 0;
  ask_driver<decltype(cuDeviceGet)>("cuDeviceGet", &device, device);
  const bool is_named =
      ask_driver<decltype(cuDeviceGetName)>("cuDeviceGetName", name.data(), 255, device);
  const bool has_uuid = ask_driver<decltype(cuDeviceGetUuid)>("cuDeviceGetUuid_v2", &uuid, device);
  ask_driver<decltype(cuDriverGetVersion)>("cuDriverGetVersion", &version);
  ask_driver<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &units,
                                             CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  ask_driver<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &group_size,
                                             CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device);
  ask_driver<decltype(cuDeviceTotalMem)>("cuDeviceTotalMem_v2", &memory_bytes, device);
  // Processes may number the devices differently, so the UUID is the key.
  std::string key = has_uuid ? "" : std::to_string(index);
  for (const char byte : std::string_view(uuid.bytes, has_uuid ? sizeof uuid.bytes : 0)) {
    key.append({"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15]});
  }
  return {
      .name = record::define_name(is_named ? name.data() : "CUDA device " + std::to_string(index)),
      .platform = record::define_name("CUDA"),
      .driver = record::define_name(std::to_string(version / 1000) + '.' +
                                    std::to_string(version % 1000 / 10)),
      .key = record::define_name(key),
      .compute_units = static_cast<std::uint64_t>(units),
      .max_group_size = static_cast<std::uint64_t>(group_size),
      .memory_bytes = memory_bytes,
      .backend = record::Backend::cuda};
}

}  // namespace

record::Id define_device(std::uint32_t index) {
  if (index >= device_ids.size()) {
    return 0;
  }
  if (device_ids[index] == 0) [[unlikely]] {
    device_ids[index] = record::define(describe_device(index));
  }
  return device_ids[index];
}

void define_all_devices() {
  int count = 0;
  if (device_ids[0] == 0 && ask_driver<decltype(cuDeviceGetCount)>("cuDeviceGetCount", &count)) {
    for (int index = 0; index < count; ++index) {
      define_device(index);
    }
  }
}

void note_context(CUcontext context, bool exists) {
  for (std::atomic<CUcontext>& slot : contexts) {
    if (CUcontext expected = exists ? nullptr : context;
        slot.compare_exchange_strong(expected, exists ? context : nullptr)) {
      return;
    }
  }
}

void wait_for_all_contexts() {
  for (CUcontext context : contexts) {
    if (context != nullptr && ask_driver<CUresult(CUcontext)>("cuCtxPushCurrent_v2", context)) {
      ask_driver<CUresult()>("cuCtxSynchronize");
      ask_driver<CUresult(CUcontext*)>("cuCtxPopCurrent_v2", &context);
    }
  }
}

}  // namespace kernlap::cuda_agent
