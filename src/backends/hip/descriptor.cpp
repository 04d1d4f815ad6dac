// HIP: there are markers, timers and benchmarks, but no agent records the kernels.
#include "backends/descriptor.hpp"

#include <array>

#include "backends/hip/names.hpp"
#include "backends/hip/runtime.hpp"
#include "backends/streams.hpp"
#include "kernlap/bench.hpp"
#include "kernlap/hip.hpp"

namespace kernlap::hip {
namespace {

constexpr std::array telltale_libraries{"libamdhip64.so"};
constexpr std::int64_t event_resolution_ns = 1000;

std::vector<model::Notice> warnings_after_run(const std::vector<std::string>& /*seen_libraries*/,
                                              const backends::AgentFiles& /*agents*/) {
  std::vector<model::Notice> warnings;
  warnings.push_back({"hip_not_captured",
                      "The program uses HIP. Its kernels are not recorded: only its kernlap "
                      "zones, timers and markers are."});
  return warnings;
}

void check_installation(backends::Diagnosis& diagnosis) {
  diagnosis.bad("kernels are not captured; zones, timers and markers are");
  diagnosis.begin_step("asking the HIP runtime for its devices");
  backends::list_devices(diagnosis, hip_runtime());
}

int count_devices() {
  int count = 0;
  hip_runtime().device_count(&count);
  return count;
}

std::unique_ptr<backends::Device> open_device(int index) {
  using HipDevice = backends::DefaultStreamDevice<HipRuntime, HipBinding, void*, mark>;
  auto device =
      std::make_unique<HipDevice>(hip_runtime(), index, index, 4 * HipDevice::usual_flush_bytes);
  device->resolution_ns = event_resolution_ns;
  return device;
}

Marker mark_user_stream(const backends::UserQueue& stream) {
  std::optional<HipBinding> binding;
  if (stream.device) {
    binding.emplace(*stream.device);
  }
  return mark(reinterpret_cast<Stream>(stream.handle));
}

std::unique_ptr<backends::Device> open_user_stream(const backends::UserQueue& stream) {
  auto device = std::make_unique<backends::UserStreamDevice>(mark_user_stream, stream);
  device->resolution_ns = event_resolution_ns;
  return device;
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "HIP",
    .queue_word = queue_word,
    .telltale_libraries = telltale_libraries,
    .warnings_after_run = warnings_after_run,
    .check = check_installation,
    .harness_devices = backends::HarnessDevices{bench::Backend::hip, count_devices, open_device},
    .user_queues = backends::UserQueues{mark_user_stream, open_user_stream},
};

}  // namespace kernlap::hip
