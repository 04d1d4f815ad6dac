// HIP: the runtime reads no variable, so the agent is attached once the process has the runtime.
#include "backends/descriptor.hpp"

#include <fmt/core.h>

#include <array>

#include "backends/hip/names.hpp"
#include "backends/hip/runtime.hpp"
#include "backends/hip/version.hpp"
#include "backends/streams.hpp"
#include "backends/vendor_library.hpp"
#include "kernlap/bench.hpp"
#include "kernlap/hip.hpp"

namespace kernlap::hip {
namespace {

constexpr std::array telltale_libraries{"libamdhip64.so"};
constexpr std::array attach_triggers{
    backends::AttachTrigger{backends::AttachTrigger::When::defined, function_of_every_runtime},
    backends::AttachTrigger{backends::AttachTrigger::When::defined, function_of_every_roctx}};
constexpr std::int64_t event_resolution_ns = 1000;

std::vector<model::Notice> warnings_after_run(const std::vector<std::string>& /*seen_libraries*/,
                                              const backends::AgentFiles& agents) {
  std::vector<model::Notice> warnings;
  if (!agents.has(backend_name)) {
    warnings.push_back({"hip_not_captured",
                        "The program uses HIP, but this installation lacks its agent, so its "
                        "kernels are not recorded. Reinstall kernlap."});
  }
  return warnings;
}

void check_version(backends::Diagnosis& diagnosis) {
  const base::Library library = open_hip_library();
  int (*get_version)(int*) = nullptr;
  backends::finder(library, "HIP runtime")(function_of_every_runtime, get_version);
  int number = 0;
  get_version(&number);
  const RuntimeVersion version(number);
  const std::string runtime = fmt::format("HIP {} at {}", version.text(),
                                          base::module_path(reinterpret_cast<void*>(get_version)));
  if (library.symbol(register_function) == nullptr) {
    diagnosis.bad(runtime +
                  " has no hook for tools: timers and markers work, but kernels are not captured. "
                  "Use ROCm 5.7 or later");
  } else if (!version.call_frame_bytes()) {
    diagnosis.bad(runtime +
                  " is unknown to kernlap: kernels are timed, but calls are not recorded");
  } else {
    diagnosis.good(runtime + ": kernlap knows its hook");
  }
}

void check_installation(backends::Diagnosis& diagnosis) {
  if (!diagnosis.agents().has(backend_name)) {
    diagnosis.bad("this installation lacks its HIP agent, so kernels are not captured");
  }
  diagnosis.begin_step("loading the HIP runtime and asking for its version");
  check_version(diagnosis);
  diagnosis.begin_step("asking the HIP runtime for its devices");
  backends::list_devices(diagnosis, hip_runtime());
}

/// The harness times kernels by the runtime's records, or else between events. Its samples must be
/// long enough for either.
std::unique_ptr<backends::Device> timed_by_agent(std::unique_ptr<backends::Device> device) {
  device->resolution_ns = event_resolution_ns;
  device->has_captured_kernels = true;
  return device;
}

int count_devices() {
  int count = 0;
  hip_runtime().device_count(&count);
  return count;
}

std::unique_ptr<backends::Device> open_device(int index) {
  using HipDevice = backends::DefaultStreamDevice<HipRuntime, HipBinding, void*, mark>;
  return timed_by_agent(
      std::make_unique<HipDevice>(hip_runtime(), index, index, 4 * HipDevice::usual_flush_bytes));
}

Marker mark_user_stream(const backends::UserQueue& stream) {
  std::optional<HipBinding> binding;
  if (stream.device) {
    binding.emplace(*stream.device);
  }
  return mark(reinterpret_cast<Stream>(stream.handle));
}

std::unique_ptr<backends::Device> open_user_stream(const backends::UserQueue& stream) {
  return timed_by_agent(std::make_unique<backends::UserStreamDevice>(mark_user_stream, stream));
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "HIP",
    .queue_word = queue_word,
    .attach_triggers = attach_triggers,
    .library_attaches = true,
    .telltale_libraries = telltale_libraries,
    .warnings_after_run = warnings_after_run,
    .check = check_installation,
    .harness_devices = backends::HarnessDevices{bench::Backend::hip, count_devices, open_device},
    .user_queues = backends::UserQueues{mark_user_stream, open_user_stream},
};

}  // namespace kernlap::hip
