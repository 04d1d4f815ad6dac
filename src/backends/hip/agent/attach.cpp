// Finds the HIP runtimes in the process, and registers a hook with each.
#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string>

#include "backends/attach.hpp"
#include "backends/hip/agent/agent.hpp"
#include "backends/hip/names.hpp"
#include "backends/hip/version.hpp"
#include "base/fork_watch.hpp"
#include "base/process.hpp"

namespace kernlap::hip_agent {
namespace {

using backends::ElfImage;
using Holder = HookSlot::Holder;
using hip::register_function;

/// Guards the slots. A forked child gets it anew.
constinit std::mutex attach_mutex;
/// Relates ticks to the monotonic clock.
constinit Ticks attach_tick = record::no_ticks;
constinit std::int64_t attach_ns = 0;

int on_device_event(const HipLibrary& library, std::uint32_t operation, const void* data) {
  const bool is_work = operation == abi::dispatch || operation == abi::copy;
  if (data == nullptr && is_work) {
    note_new_command(operation);
  }
  if (library.state.load(std::memory_order_acquire) == HipLibrary::State::unused ||
      !record::is_recording()) {
    return abi::decline;
  }
  if (reinterpret_cast<std::uintptr_t>(data) > abi::record_will_come) {
    on_device_record(library, *static_cast<const abi::DeviceRecord*>(data));
  }
  return is_work ? abi::accept : abi::decline;
}

/// A hook has no argument that tells the runtimes apart, so each gets its own.
template <std::size_t Index>
int hook_of(abi::Domain domain, std::uint32_t operation, void* data) noexcept {
  if (domain == abi::Domain::api) {
    return on_call(libraries[Index], operation, static_cast<std::byte*>(data));
  }
  return domain == abi::Domain::device ? on_device_event(libraries[Index], operation, data)
                                       : abi::decline;
}
constexpr std::array<abi::Hook, libraries.size()> hooks{hook_of<0>, hook_of<1>, hook_of<2>,
                                                        hook_of<3>};

/// False if the image lacks one of the functions.
bool find_functions(const ElfImage& image, RuntimeApi& api) {
  const auto find = [&]<class Pointer>(const char* name, Pointer& function) {
    function = reinterpret_cast<Pointer>(image.function(name));
    return function != nullptr;
  };
  return image.function(register_function) != nullptr && find("hipApiName", api.function_name) &&
         find("hipKernelNameRefByPtr", api.name_of_host_stub) &&
         find("hipKernelNameRef", api.name_of_module_function) &&
         find("hipGetStreamDeviceId", api.stream_device) &&
         find("hipRuntimeGetVersion", api.version) && find("hipGetDeviceCount", api.device_count) &&
         find("hipDeviceGetName", api.device_name) &&
         find("hipDeviceGetPCIBusId", api.device_bus_id) &&
         find("hipDeviceTotalMem", api.device_memory) && find("hipSetDevice", api.set_device) &&
         find("hipDeviceSynchronize", api.wait_for_device);
}

/// The agent learns only later that it has lost the hook, and dates that from the last call it saw.
void warn_of_taken_hook() {
  const Ticks last_tick = std::max(sum_up_threads().latest_call, attach_tick);
  const double part = static_cast<double>(record::ticks_between(attach_tick, last_tick)) /
                      static_cast<double>(record::ticks_between(attach_tick, record::now()) + 1);
  const auto elapsed_ns = static_cast<double>(base::monotonic_ns() - attach_ns);
  record::warn_recording_ended(
      "hip_hook_taken",
      "Another tool, such as torch.profiler or roctracer, took the HIP runtime's only hook. "
      "Nothing "
      "of HIP is recorded after {time}. Run the program without that tool.",
      attach_ns + static_cast<std::int64_t>(part * elapsed_ns));
}

/// A library that was unloaded and has come back to the same place has an empty slot too, so such a
/// slot tells of another tool only if nothing was unloaded.
void check_hook(HipLibrary& library, bool was_any_unloaded) {
  if (!library.is_hooked) {
    return;
  }
  const Holder holder = library.slot.holder();
  if (holder == Holder::kernlap) {
    return;
  }
  library.is_hooked = false;
  library.used_devices = 0;
  if (holder == Holder::unloaded || (holder == Holder::nobody && was_any_unloaded)) {
    library.slot = {};
    library.state = HipLibrary::State::unused;
  } else {
    warn_of_taken_hook();
  }
}

void attach_to_runtime(const ElfImage& image, const RuntimeApi& api) {
  if (std::ranges::any_of(libraries, [&](const HipLibrary& it) { return it.slot.is_in(image); })) {
    return;
  }
  const auto* free =
      std::ranges::find_if(libraries, [](const auto& it) { return !it.slot.is_used(); });
  if (free == libraries.end()) {
    return record::warn("hip_not_captured",
                        "The program has more than four HIP runtimes. Only the first four are "
                        "recorded.");
  }
  const auto index = static_cast<std::size_t>(free - libraries.data());
  HipLibrary& library = libraries[index];
  library.api = api;
  library.is_hooked = library.slot.take(image, register_function, hooks[index]);
  if (!library.is_hooked) {
    return record::warn("hip_hook_taken",
                        "Another tool, such as torch.profiler or roctracer, holds the HIP "
                        "runtime's only hook, so nothing of HIP is recorded. Run without it.");
  }
  if (!record::runtime->is_captured(hip::backend_name)) {
    record::runtime->add_flusher(hip::backend_name, flush_on_request);
  }
}

void attach_to_runtimes() {
  static constinit std::uint64_t unloads_before = 0;
  const std::uint64_t unloads = backends::count_images().unloads;
  const bool was_any_unloaded = std::exchange(unloads_before, unloads) != unloads;
  for (HipLibrary& library : libraries) {
    check_hook(library, was_any_unloaded);
  }

  bool has_hook = false;
  bool lacks_hook = false;
  backends::find_image([&](const ElfImage& image, std::size_t /*position*/) {
    if (RuntimeApi api{}; find_functions(image, api)) {
      has_hook = true;
      capture::without_throwing([&] { attach_to_runtime(image, api); });
    } else {
      lacks_hook = lacks_hook || image.function(hip::function_of_every_runtime) != nullptr;
    }
    return false;
  });
  // A wrapper in front of the runtime has some of its functions too.
  if (lacks_hook && !has_hook) {
    record::warn(
        "hip_not_captured",
        "The program's HIP runtime has no hook for tools, so its kernels are not "
        "recorded: only its kernlap zones, timers and markers are. Use ROCm 5.7 or later.");
  }
}

void start_over_in_child() {
  stop_flushing();
  base::free_after_fork(attach_mutex);
}

void set_up_agent() {
  backend = record::define_backend(hip::backend_name, hip::queue_word);
  attach_tick = record::now();
  attach_ns = base::monotonic_ns();
  base::on_fork(nullptr, nullptr, start_over_in_child);
  std::atexit([] { capture::unnoticed(check_hooks); });
}

}  // namespace

void start_library(HipLibrary& library, std::uint32_t id) {
  // Up to ROCm 6, every call resets the last error. That is harmless inside any call but these.
  const char* calling = library.api.function_name(id);
  if (calling != nullptr && std::string_view(calling).ends_with("LastError")) {
    return;
  }
  static constinit std::mutex start_mutex;
  const std::lock_guard lock(start_mutex);
  if (library.state != HipLibrary::State::unused) {
    return;
  }
  int number = 0;
  library.api.version(&number);
  const hip::RuntimeVersion version(number);
  library.version_name = record::define_name(version.text());
  library.devices = new std::vector(describe_devices(library));
  if (library.devices->empty()) {
    record::warn("no_hip_device",
                 "The HIP runtime found no device, and so refuses the program's launches. Is the "
                 "amdgpu driver loaded, and may this user open /dev/kfd?");
  }
  // This runs before the runtime's own objects are destroyed, as it is registered after them.
  std::atexit(stop_flushing);

  const std::optional<std::size_t> frame_bytes = version.call_frame_bytes();
  if (!frame_bytes) {
    record::warn("hip_version",
                 "kernlap does not know HIP " + version.text() +
                     ", so it records only the kernels and transfers that ran. Their sizes, zones "
                     "and call sites are missing, as are all calls, waits and refused launches. "
                     "Update kernlap, or use ROCm 5.7 to 7.2.");
    library.state = HipLibrary::State::records_only;
    return;
  }
  library.phase_functions_offset = *frame_bytes + abi::phase_functions_after_size;
  fill_function_table(library.functions, library.api.function_name);
  library.state = HipLibrary::State::whole;
}

void check_hooks() {
  const std::lock_guard lock(attach_mutex);
  for (HipLibrary& library : libraries) {
    // A runtime that came back would have been attached to anew.
    check_hook(library, /*was_any_unloaded=*/false);
  }
  check_roctx_hooks();
}

}  // namespace kernlap::hip_agent

/// See backends/attach.hpp.
extern "C" KERNLAP_EXPORT void kernlap_attach() {
  using namespace kernlap;
  if (!record::connect()) {
    return;
  }
  capture::unnoticed([] {
    const std::lock_guard lock(hip_agent::attach_mutex);
    if (hip_agent::attach_tick == record::no_ticks) {
      hip_agent::set_up_agent();
    }
    hip_agent::attach_to_runtimes();
    hip_agent::attach_to_roctx();
  });
}
