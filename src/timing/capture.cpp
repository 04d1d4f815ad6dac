#include <filesystem>

#include "kernlap/recorder.hpp"
#include "platform/file.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"

namespace kernlap {

void capture_kernels() noexcept {
  if (!platform::has_agents) {
    return;
  }
  static const char inside_this_library = 0;
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::canonical(platform::module_path(&inside_this_library), error).parent_path();
  const std::string layer = (folder / "libkernlap_opencl.so").string();
  if (const std::string layers = platform::variable("OPENCL_LAYERS");
      layers.find("libkernlap_opencl.so") == std::string::npos && platform::exists(layer)) {
    const std::string all = layers.empty() ? layer : layer + ':' + layers;
    platform::set_variable("OPENCL_LAYERS", all);
    platform::set_variable("KERNLAP_OPENCL_LAYERS", all);
  }
  // The driver takes one tool only, and another that is there already keeps its place.
  const std::string injection = (folder / "libkernlap_cuda.so").string();
  if (platform::variable("CUDA_INJECTION64_PATH").empty() && platform::exists(injection)) {
    platform::set_variable("CUDA_INJECTION64_PATH", injection);
  }
}

}  // namespace kernlap
