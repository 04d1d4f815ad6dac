#include "backends/cuda/bench/nvrtc.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <memory>

#include "backends/cuda/cupti_places.hpp"
#include "backends/source_language.hpp"
#include "backends/vendor_library.hpp"
#include "base/process.hpp"

namespace kernlap::cuda {
namespace {

constexpr int oldest_nvrtc_major = 12;

base::Library load_nvrtc(int newest_major) {
  if (const std::string named = base::variable("KERNLAP_NVRTC"); !named.empty()) {
    return base::Library::load(named);
  }
  // NVRTC lies wherever CUPTI does. In a Python package, NVIDIA's wheels are also our neighbours.
  std::vector<std::string> folders = cuda_agent::cupti_folders();
  const std::filesystem::path packages =
      std::filesystem::path(base::executable_path()).parent_path() / "../..";
  folders.push_back(packages / "nvidia/cu13/lib");
  folders.push_back(packages / "nvidia/cuda_nvrtc/lib");
  for (int major = newest_major; major >= oldest_nvrtc_major; --major) {
    const std::string file = fmt::format("libnvrtc.so.{}", major);
    if (base::Library library = base::Library::load(file)) {
      return library;
    }
    for (const std::string& folder : folders) {
      if (base::Library library = base::Library::load(fmt::format("{}/{}", folder, file))) {
        return library;
      }
    }
  }
  throw Error(fmt::format(
      "a .cu file needs NVRTC of CUDA {} to {}, and none was found; install the CUDA toolkit or "
      "the Python package nvidia-cuda-nvrtc, or set KERNLAP_NVRTC to the library's path",
      oldest_nvrtc_major, newest_major));
}

}  // namespace

Nvrtc::Nvrtc(int newest_major) {
  const auto find = backends::finder(load_nvrtc(newest_major), "NVRTC library");
  find("nvrtcGetErrorString", error_text_);
  find("nvrtcCreateProgram", create_);
  find("nvrtcDestroyProgram", destroy_);
  find("nvrtcAddNameExpression", add_name_expression_);
  find("nvrtcCompileProgram", compile_);
  find("nvrtcGetLoweredName", lowered_name_);
  find("nvrtcGetProgramLogSize", log_.size);
  find("nvrtcGetProgramLog", log_.copy);
  find("nvrtcGetCUBINSize", cubin_.size);
  find("nvrtcGetCUBIN", cubin_.copy);
  find("nvrtcGetPTXSize", ptx_.size);
  find("nvrtcGetPTX", ptx_.copy);
  folder_ =
      std::filesystem::path(base::module_path(reinterpret_cast<void*>(create_))).parent_path();

  // NVRTC opens this library by its bare name, which fails outside the loader's search path unless
  // it is loaded already.
  int (*version)(int* major, int* minor) = nullptr;
  find("nvrtcVersion", version);
  int major = 0;
  int minor = 0;
  check(version(&major, &minor), "nvrtcVersion");
  base::Library::load(fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder_, major, minor));
}

Nvrtc::Compiled Nvrtc::compile(const std::string& text, const std::string& path,
                               std::vector<std::string> options,
                               const std::vector<std::string>& name_expressions) const {
  Program program = nullptr;
  check(create_(&program, text.c_str(), path.c_str(), 0, nullptr, nullptr), "nvrtcCreateProgram");
  const std::unique_ptr<Program, decltype(destroy_)> owner(&program, destroy_);
  for (const std::string& expression : name_expressions) {
    check(add_name_expression_(program, expression.c_str()), "nvrtcAddNameExpression");
  }
  // These hold the toolkit's own headers, such as cuda_fp16.h.
  options.push_back("-I" + folder_ + "/../include");
  options.push_back("-I" + folder_ + "/../include/cccl");
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) {
    words.push_back(option.c_str());
  }
  if (const int code = compile_(program, static_cast<int>(words.size()), words.data()); code != 0) {
    const std::string log = log_.of(program);
    throw backends::BuildFailure(log.size() > 1 ? log.c_str() : error_text_(code));
  }
  Compiled compiled{.image = cubin_.of(program)};
  if (compiled.image.empty()) {
    compiled.image = ptx_.of(program);
  }
  for (const std::string& expression : name_expressions) {
    const char* symbol = nullptr;
    check(lowered_name_(program, expression.c_str(), &symbol), "nvrtcGetLoweredName");
    compiled.symbols.emplace_back(symbol);
  }
  return compiled;
}

std::string Nvrtc::Product::of(Program program) const {
  std::size_t bytes = 0;
  if (size(program, &bytes) != 0 || bytes == 0) {
    return {};
  }
  std::string content(bytes, '\0');
  copy(program, content.data());
  return content;
}

void Nvrtc::check(int code, const char* call) const {
  if (code != 0) {
    throw Error(fmt::format("{} failed with {}", call, error_text_(code)));
  }
}

}  // namespace kernlap::cuda
