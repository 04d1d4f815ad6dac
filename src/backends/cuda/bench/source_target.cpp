#include "backends/cuda/bench/source_target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "backends/cuda/bench/nvrtc.hpp"
#include "backends/cuda/bench/signature.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/names.hpp"
#include "backends/vendor_library.hpp"
#include "base/text/names.hpp"
#include "base/text/units.hpp"

struct CUmod_st;
struct CUfunc_st;

namespace kernlap::cuda {
namespace {

using backends::LimitExceeded;
using backends::WorkSize;
using DeviceAddress = unsigned long long;

/// The driver's functions that only the running of a source file needs, and their constants.
struct ModuleApi {
  static constexpr int out_of_memory = 2;
  static constexpr int launch_out_of_resources = 701;
  // The attributes of a device. Those for y and z follow each of the first two.
  static constexpr int most_block_x = 2;
  static constexpr int most_grid_x = 5;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr int most_shared_bytes = 97;
  // The attributes of a function.
  static constexpr int most_threads = 0;
  static constexpr int static_shared_bytes = 1;
  static constexpr int most_dynamic_shared_bytes = 8;

  ModuleApi() {
    const auto find = backends::finder(base::Library::load(driver_name), "CUDA driver");
    find("cuModuleLoadData", load);
    find("cuModuleUnload", unload);
    find("cuModuleGetFunction", function);
    find("cuFuncGetAttribute", function_attribute);
    find("cuFuncSetAttribute", set_function_attribute);
    find("cuLaunchKernel", launch);
    find("cuMemcpyHtoD_v2", copy_to_device);
    find("cuMemcpyDtoH_v2", copy_to_host);
    find("cuDeviceTotalMem_v2", total_memory);
  }

  int (*load)(CUmod_st** module, const void* image) = nullptr;
  int (*unload)(CUmod_st* module) = nullptr;
  int (*function)(CUfunc_st** function, CUmod_st* module, const char* name) = nullptr;
  int (*function_attribute)(int* value, int attribute, CUfunc_st* function) = nullptr;
  int (*set_function_attribute)(CUfunc_st* function, int attribute, int value) = nullptr;
  int (*launch)(CUfunc_st* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                CUstream_st* stream, void** arguments, void** extra) = nullptr;
  int (*copy_to_device)(DeviceAddress to, const void* from, std::size_t bytes) = nullptr;
  int (*copy_to_host)(void* to, DeviceAddress from, std::size_t bytes) = nullptr;
  int (*total_memory)(std::size_t* bytes, int device) = nullptr;
};

const ModuleApi& module_api() {
  static const ModuleApi api;
  return api;
}

std::uint64_t attribute_of_device(int device_index, int attribute) {
  int value = 0;
  cuda_driver().check(cuda_driver().device_attribute(&value, attribute, device_index),
                      "cuDeviceGetAttribute");
  return value;
}

class CudaBuffer final : public backends::SourceBuffer {
 public:
  explicit CudaBuffer(std::uint64_t bytes) {
    const int code = cuda_driver().allocate(&address, bytes);
    if (code == ModuleApi::out_of_memory) {
      throw LimitExceeded("the device has no room for a buffer of " + base::format_bytes(bytes));
    }
    cuda_driver().check(code, "allocating a buffer");
  }
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() override { cuda_driver().release(address); }

  void write(std::span<const std::byte> bytes) override {
    cuda_driver().check(module_api().copy_to_device(address, bytes.data(), bytes.size()),
                        "writing a buffer");
  }
  void read(std::span<std::byte> bytes) override {
    cuda_driver().check(module_api().copy_to_host(bytes.data(), address, bytes.size()),
                        "reading a buffer");
  }

  DeviceAddress address = 0;
};

class CudaKernel final : public backends::SourceKernel {
 public:
  /// Until this is called, the kernel can only be asked for its name and its parameters.
  void load(const std::string& image, const std::string& symbol, int device_index) {
    device_index_ = device_index;
    CUmod_st* loaded = nullptr;
    cuda_driver().check(module_api().load(&loaded, image.c_str()), "cuModuleLoadData");
    module_ = {loaded, module_api().unload};
    cuda_driver().check(module_api().function(&function_, loaded, symbol.c_str()),
                        "cuModuleGetFunction");
  }

  /// CUDA never chooses, so this is the largest block up to 256 threads that divides the work.
  [[nodiscard]] WorkSize usual_local_size(const WorkSize& global) const override {
    WorkSize local(global.size(), 1);
    local[0] = std::min<std::uint64_t>(256, attribute(ModuleApi::most_threads));
    while (global[0] % local[0] != 0) {
      --local[0];
    }
    return local;
  }

  void prepare(backends::KernelLaunchPlan plan) override {
    plan_ = std::move(plan);
    backends::require_fitting_local_size(plan_.global, plan_.local,
                                         attribute(ModuleApi::most_threads));
    for (std::size_t dimension = 0; dimension < plan_.global.size(); ++dimension) {
      block_[dimension] = within_limit(plan_.local[dimension], ModuleApi::most_block_x, dimension,
                                       "threads in a block");
      grid_[dimension] = within_limit(plan_.global[dimension] / plan_.local[dimension],
                                      ModuleApi::most_grid_x, dimension, "blocks");
    }
    if (plan_.shared_bytes != 0) {
      allow_shared_memory();
    }
    for (backends::KernelArgument& argument : plan_.arguments) {
      if (argument.buffer) {
        argument_addresses_.push_back(&static_cast<CudaBuffer&>(*argument.buffer).address);
      } else {
        argument_addresses_.push_back(argument.scalar.data());
      }
    }
  }

  void launch() override {
    const int code = module_api().launch(
        function_, grid_[0], grid_[1], grid_[2], block_[0], block_[1], block_[2],
        static_cast<unsigned>(plan_.shared_bytes), nullptr, argument_addresses_.data(), nullptr);
    if (code == ModuleApi::launch_out_of_resources) {
      throw LimitExceeded("a block needs more registers than the device has");
    }
    cuda_driver().check(code, "cuLaunchKernel");
  }

 private:
  [[nodiscard]] std::uint64_t attribute(int which) const {
    int value = 0;
    cuda_driver().check(module_api().function_attribute(&value, which, function_),
                        "cuFuncGetAttribute");
    return value;
  }

  [[nodiscard]] unsigned within_limit(std::uint64_t count, int limit_of_x, std::size_t dimension,
                                      const char* what) const {
    const std::uint64_t most =
        attribute_of_device(device_index_, limit_of_x + static_cast<int>(dimension));
    if (count > most) {
      throw LimitExceeded(fmt::format("it has {} {} along {}, and the device allows {}", count,
                                      what, "xyz"[dimension], most));
    }
    return static_cast<unsigned>(count);
  }

  /// A kernel gets more than 48 KiB only if it asks.
  void allow_shared_memory() const {
    const std::uint64_t needed = plan_.shared_bytes + attribute(ModuleApi::static_shared_bytes);
    const std::uint64_t available =
        attribute_of_device(device_index_, ModuleApi::most_shared_bytes);
    if (needed > available) {
      throw LimitExceeded(fmt::format("it needs {} of shared memory, and the device has {}",
                                      base::format_bytes(needed), base::format_bytes(available)));
    }
    cuda_driver().check(
        module_api().set_function_attribute(function_, ModuleApi::most_dynamic_shared_bytes,
                                            static_cast<int>(plan_.shared_bytes)),
        "cuFuncSetAttribute");
  }

  int device_index_ = 0;
  std::shared_ptr<CUmod_st> module_;
  CUfunc_st* function_ = nullptr;
  backends::KernelLaunchPlan plan_;
  std::array<unsigned, 3> grid_{1, 1, 1};
  std::array<unsigned, 3> block_{1, 1, 1};
  std::vector<void*> argument_addresses_;
};

/// The user's word may also be an instance of a template, or be in a namespace or a header.
std::string kernel_expression(const backends::BuildRequest& request,
                              const std::vector<DeclaredKernel>& declared) {
  if (!request.kernel.empty()) {
    return request.kernel;
  }
  std::vector<std::string> names;
  for (const DeclaredKernel& kernel : declared) {
    if (std::ranges::count(names, kernel.name) == 0) {
      names.push_back(kernel.name);
    }
  }
  return backends::choose_kernel(request, names);
}

/// The last declaration that fits is taken, as a definition follows a prototype without names.
void name_parameters(backends::SourceKernel& kernel, const std::vector<DeclaredKernel>& declared) {
  std::string bare = kernel.name.substr(0, kernel.name.find('<'));
  bare.erase(0, bare.rfind(':') + 1);
  for (const DeclaredKernel& candidate : declared) {
    if (candidate.name == bare && candidate.parameter_names.size() == kernel.parameters.size()) {
      for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
        kernel.parameters[index].name = candidate.parameter_names[index];
      }
    }
  }
}

class CudaTarget final : public backends::SourceTarget {
 public:
  CudaTarget(int newest_major, int device_index)
      : nvrtc_(newest_major), device_index_(device_index) {}

  std::unique_ptr<backends::SourceKernel> build(const backends::BuildRequest& request) override {
    const std::vector<DeclaredKernel> declared = declared_kernels(request.text);
    auto kernel = std::make_unique<CudaKernel>();
    kernel->name = kernel_expression(request, declared);
    // The mangled name of this empty kernel spells the types out, even for an extern "C" kernel.
    const std::string text =
        request.text + "\n\ntemplate <class Pointer> __global__ void kernlap_signature() {}\n";
    const Nvrtc::Compiled compiled = nvrtc_.compile(
        text, request.path, options_for(request),
        {'&' + kernel->name, fmt::format("&kernlap_signature<decltype(&{})>", kernel->name)});
    kernel->parameters = parameters_in(base::demangle(compiled.symbols[1]));
    name_parameters(*kernel, declared);
    if (device) {
      kernel->load(compiled.image, compiled.symbols[0], device_index_);
    }
    return kernel;
  }

  void require_room(std::uint64_t bytes) const override {
    std::size_t total = 0;
    cuda_driver().check(module_api().total_memory(&total, device_index_), "cuDeviceTotalMem");
    if (bytes > total) {
      throw LimitExceeded(fmt::format("it needs a buffer of {}, and the device has {}",
                                      base::format_bytes(bytes), base::format_bytes(total)));
    }
  }

  std::shared_ptr<backends::SourceBuffer> allocate(std::uint64_t bytes) override {
    return std::make_shared<CudaBuffer>(bytes);
  }

 private:
  [[nodiscard]] std::vector<std::string> options_for(const backends::BuildRequest& request) const {
    std::vector<std::string> options{"-I" + request.folder};
    bool names_architecture = false;
    std::istringstream words(request.options);
    for (std::string word; words >> std::quoted(word);) {
      names_architecture |= word.starts_with("-arch") || word.starts_with("--gpu-architecture");
      options.push_back(word);
    }
    if (device && !names_architecture) {
      options.push_back(fmt::format(
          "-arch=sm_{}{}", attribute_of_device(device_index_, ModuleApi::capability_major),
          attribute_of_device(device_index_, ModuleApi::capability_minor)));
    }
    return options;
  }

  Nvrtc nvrtc_;
  int device_index_;
};

}  // namespace

std::unique_ptr<backends::SourceTarget> open_source_target(std::unique_ptr<backends::Device> device,
                                                           int device_index) {
  int version = 0;
  cuda_driver().check(cuda_driver().version(&version), "cuDriverGetVersion");
  auto target = std::make_unique<CudaTarget>(version / 1000, device_index);
  target->device = std::move(device);
  return target;
}

std::unique_ptr<backends::SourceTarget> open_compiler() {
  constexpr int newest_known_major = 13;
  return std::make_unique<CudaTarget>(newest_known_major, 0);
}

}  // namespace kernlap::cuda
