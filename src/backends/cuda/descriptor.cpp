// CUDA: the driver loads the agent in cuInit, and the agent gets its records from CUPTI.
#include "backends/descriptor.hpp"

#include <algorithm>
#include <array>

#include "backends/cuda/bench/source_target.hpp"
#include "backends/cuda/check.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/names.hpp"
#include "backends/injector.hpp"
#include "backends/loaded_modules.hpp"
#include "backends/streams.hpp"
#include "kernlap/bench.hpp"
#include "kernlap/cuda.hpp"

namespace kernlap::cuda {
namespace {

constexpr const char* driver_library = "libcuda.so";
constexpr const char* runtime_library = "libcudart.so";
constexpr std::array telltale_libraries{driver_library, runtime_library};

constexpr std::array run_flags{
    backends::RunFlag{.name = "--cuda-profiler-api",
                      .help = "Record only between cudaProfilerStart and cudaProfilerStop",
                      .variable = "KERNLAP_CUDA_PROFILER_API",
                      .starts_paused = true},
    backends::RunFlag{
        .name = "--cuda-latency-stamps",
        .help = "Ask CUPTI when kernels were queued and submitted; this can deadlock a launch",
        .variable = "KERNLAP_CUDA_LATENCY_STAMPS"}};

void load_agent(backends::Injector& injector) {
  injector.name_agent_as_only_tool("CUDA_INJECTION64_PATH", backend_name);
}

/// The driver loads the agent in cuInit, so a driver that runs without it had started before.
bool had_started(const backends::SetUpMoment& moment) {
  const auto is_driver = [](const std::string& path) {
    return path.find(driver_library) != std::string::npos;
  };
  if (std::ranges::none_of(moment.module_paths, is_driver)) {
    return false;
  }
  const backends::LoadedModule driver(driver_name);
  const auto get_count = reinterpret_cast<int (*)(int*)>(driver.symbol("cuDeviceGetCount"));
  // Before cuInit this call fails, and starts nothing.
  int count = 0;
  return get_count != nullptr && get_count(&count) == 0 &&
         !backends::LoadedModule(moment.agent_path);
}

std::vector<model::Notice> warnings_after_run(const std::vector<std::string>& seen_libraries,
                                              const backends::AgentFiles& agents) {
  std::vector<model::Notice> warnings;
  if (std::ranges::count(seen_libraries, driver_library) == 0) {
    warnings.push_back(
        {"no_cuda_driver",
         "The program has the CUDA runtime, but never loaded a CUDA driver. Is one installed?"});
  } else if (!agents.has(backend_name)) {
    warnings.push_back({"no_cuda_agent",
                        "The program uses CUDA, but this kernlap was built with KERNLAP_CUDA=OFF, "
                        "so its kernels are not recorded."});
  }
  return warnings;
}

/// The harness times kernels by CUPTI's stamps, whichever stream they are on.
std::unique_ptr<backends::Device> timed_by_cupti(std::unique_ptr<backends::Device> device) {
  device->resolution_ns = 32;
  device->has_captured_kernels = true;
  return device;
}

int count_devices() {
  int count = 0;
  cuda_driver().device_count(&count);
  return count;
}

std::unique_ptr<backends::Device> open_device(int index) {
  using CudaDevice =
      backends::DefaultStreamDevice<CudaDriver, CudaBinding, unsigned long long, mark>;
  constexpr int l2_cache_size = 38;
  const CudaDriver& api = cuda_driver();
  int cache_bytes = 0;
  api.device_attribute(&cache_bytes, l2_cache_size, index);
  const std::size_t flush_bytes =
      cache_bytes > 0 ? 2 * static_cast<std::size_t>(cache_bytes) : CudaDevice::usual_flush_bytes;
  return timed_by_cupti(
      std::make_unique<CudaDevice>(api, index, api.primary_context(index), flush_bytes));
}

std::unique_ptr<backends::SourceTarget> open_for_source(int index) {
  return open_source_target(open_device(index), index);
}

constexpr backends::SourceLanguage source_language{
    .extension = ".cu", .open = open_for_source, .open_without_device = open_compiler};

Marker mark_user_stream(const backends::UserQueue& stream) {
  std::optional<CudaBinding> binding;
  if (stream.device) {
    binding.emplace(cuda_driver().primary_context(*stream.device));
  }
  return mark(reinterpret_cast<Stream>(stream.handle));
}

std::unique_ptr<backends::Device> open_user_stream(const backends::UserQueue& stream) {
  return timed_by_cupti(std::make_unique<backends::UserStreamDevice>(mark_user_stream, stream));
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "CUDA",
    .queue_word = queue_word,
    .load_agent = load_agent,
    .library_capture = backends::LibraryCapture{had_started, "cuda_started_early"},
    .run_flags = run_flags,
    .telltale_libraries = telltale_libraries,
    .warnings_after_run = warnings_after_run,
    .check = check_installation,
    .harness_devices = backends::HarnessDevices{bench::Backend::cuda, count_devices, open_device},
    .user_queues = backends::UserQueues{mark_user_stream, open_user_stream},
    .source_language = &source_language,
};

}  // namespace kernlap::cuda
