#include "library/capture.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "base/file.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "kernlap/recorder.hpp"
#include "library/loaded_modules.hpp"
#include "record/writer.hpp"

namespace kernlap {
namespace {

constexpr library::EarlyStart opencl_started_early{
    "opencl_started_early",
    "OpenCL kernels are not recorded: OpenCL had already started when kernlap was loaded. In "
    "Python, change the order of imports: put `import kernlap` first, before any import or call "
    "that uses OpenCL. In C++, call kernlap::capture_kernels() before the first OpenCL call. Or "
    "use `kernlap run`."};

constexpr library::EarlyStart cuda_started_early{
    "cuda_started_early",
    "CUDA kernels are not recorded: CUDA had already started when kernlap was loaded. In Python, "
    "change the order of imports: put `import kernlap` first, before any import or call that uses "
    "CUDA. In C++, call kernlap::capture_kernels() before the first CUDA call. Or use `kernlap "
    "run`."};

/// What the process had loaded when an agent's variable was set. The modules are only examined
/// later, as capture_kernels() may run while the dynamic loader is still initialising them.
struct SetUpMoment {
  std::string agent;  ///< its path
  std::vector<std::string> modules;
};

// Null if the variable was set from outside, in which case it cannot have come too late.
constinit std::atomic<const SetUpMoment*> opencl_set_up = nullptr;
constinit std::atomic<const SetUpMoment*> cuda_set_up = nullptr;
constinit std::atomic<bool> capture_is_set_up = false;

void note_set_up(std::atomic<const SetUpMoment*>& moment, const std::string& agent) {
  if (moment == nullptr) {
    moment = new SetUpMoment{agent, library::loaded_modules()};
  }
}

/// Every driver has one of the two functions through which a loader finds the rest. A loader has
/// the second too, but it also has the whole interface.
bool is_opencl_driver(const std::string& path) {
  const library::LoadedModule module(path);
  return module.symbol("clIcdGetPlatformIDsKHR") != nullptr ||
         (module.symbol("clGetExtensionFunctionAddress") != nullptr &&
          module.symbol("clCreateContext") == nullptr);
}

/// A loader opens the drivers at the program's first call, when it also reads OPENCL_LAYERS.
bool has_opencl_started_early() {
  const SetUpMoment* moment = opencl_set_up;
  if (moment == nullptr) {
    return false;
  }
  static const bool had_driver = std::ranges::any_of(moment->modules, is_opencl_driver);
  return had_driver;
}

/// The driver loads the agent in cuInit, so a driver that runs without it had started before.
bool has_cuda_started_early() {
  const SetUpMoment* moment = cuda_set_up;
  const auto is_driver = [](const std::string& path) {
    return path.find("libcuda.so") != std::string::npos;
  };
  if (moment == nullptr || std::ranges::none_of(moment->modules, is_driver)) {
    return false;
  }
  const library::LoadedModule driver(base::cuda_driver_name);
  const auto count_devices = reinterpret_cast<int (*)(int*)>(driver.symbol("cuDeviceGetCount"));
  // Before cuInit this call fails, and starts nothing.
  int count = 0;
  return count_devices != nullptr && count_devices(&count) == 0 &&
         !library::LoadedModule(moment->agent);
}

}  // namespace

void capture_kernels() noexcept {
  capture_is_set_up = true;
  if (!base::has_agents) {
    return;
  }
  static const char inside_this_library = 0;
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(base::module_path(&inside_this_library), error).parent_path();
  const std::string layer = (folder / "libkernlap_opencl.so").string();
  if (const std::string layers = base::variable("OPENCL_LAYERS");
      layers.find("libkernlap_opencl.so") == std::string::npos && base::exists(layer)) {
    const std::string all = layers.empty() ? layer : layer + ':' + layers;
    base::set_variable("OPENCL_LAYERS", all);
    base::set_variable("KERNLAP_OPENCL_LAYERS", all);
    note_set_up(opencl_set_up, layer);
  }
  // The driver takes one tool only, and another that is there already keeps its place.
  const std::string injection = (folder / "libkernlap_cuda.so").string();
  if (base::variable("CUDA_INJECTION64_PATH").empty() && base::exists(injection)) {
    base::set_variable("CUDA_INJECTION64_PATH", injection);
    note_set_up(cuda_set_up, injection);
  }
}

void library::set_up_capture_once() noexcept {
  if (!capture_is_set_up) {
    capture_kernels();
  }
}

std::vector<library::EarlyStart> library::early_starts() {
  std::vector<EarlyStart> starts;
  if (!record::runtime->is_captured("opencl") && has_opencl_started_early()) {
    starts.push_back(opencl_started_early);
  }
  if (!record::runtime->is_captured("cuda") && has_cuda_started_early()) {
    starts.push_back(cuda_started_early);
  }
  return starts;
}

}  // namespace kernlap
