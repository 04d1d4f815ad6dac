// Tells the frames of the user's own code from those of the system, drivers, frameworks and
// wrappers. Every producer of stacks sets Frame::is_library with it, so that a call site means the
// same in every trace.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kernlap::model {
namespace library_frames {

using Texts = std::initializer_list<std::string_view>;

constexpr std::string_view last_part(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

inline bool starts_with_any(std::string_view text, Texts prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

inline bool contains_any(std::string_view text, Texts parts) {
  return std::ranges::any_of(parts,
                             [&](auto part) { return text.find(part) != std::string_view::npos; });
}

/// Whether the path leads into Python's standard library or into an installed package.
inline bool is_installed_with_python(std::string_view path) {
  return contains_any(path, {"site-packages/", "dist-packages/", "site-packages\\", "/lib/python3",
                             "/lib64/python3"});
}

inline bool is_library_file(std::string_view file) {
  // Python writes code without a file in angle brackets. Of that, the user wrote only what was
  // typed or passed on the command line.
  if (file.starts_with('<')) {
    return !starts_with_any(file, {"<string>", "<stdin>", "<python-input", "<ipython-input"});
  }
  // PyTorch's traces give a file without the folder of its package.
  const bool is_in_package =
      file.ends_with(".py") &&
      (starts_with_any(file, {"torch/", "torchvision/", "triton/", "jax/", "tensorflow/", "keras/",
                              "cupy/", "numba/", "numpy/", "pyopencl/", "pycuda/", "kernlap/"}) ||
       file == "threading.py" || file == "runpy.py" || file == "contextlib.py");
  const std::string_view name = last_part(file);
  return is_in_package || is_installed_with_python(file) ||
         starts_with_any(file, {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                "/usr/local/cuda", "/opt/rocm", "/opt/intel/", "/rustc/"}) ||
         contains_any(file, {"/include/c++/", "/include/kernlap/", "/include/boost/", "/thrust/",
                             "/cub/", "/include/crt/", "/.cargo/registry/", "/torchinductor_"}) ||
         name == "opencl.hpp" || name == "cl2.hpp" || name == "cl.hpp" ||
         name == "cuda_runtime.h" || name.ends_with(".stub.c") ||
         (name.starts_with("vulkan") && name.ends_with(".hpp") &&
          file.find("vulkan/") != file.npos);
}

inline bool is_library_module(std::string_view module) {
  const std::string_view name = last_part(module);
  return module.starts_with('[') || is_installed_with_python(module) ||
         starts_with_any(module, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/local/cuda",
                                  "/opt/rocm", "/opt/intel/"}) ||
         starts_with_any(
             name,
             {"libc.so",    "libm.so",   "libstdc++", "libc++",      "libgcc_s",    "libpthread",
              "ld-linux",   "libgomp",   "libomp",    "libffi",      "libpython",   "python3",
              "libkernlap", "libOpenCL", "libpocl",   "libcuda",     "libcublas",   "libcudnn",
              "libcufft",   "libcupti",  "libcurand", "libcusolver", "libcusparse", "libnccl",
              "libnvidia",  "libnvrtc",  "libamdhip", "libhsa",      "libvulkan",   "libtorch",
              "libc10",     "libsycl",   "libLLVM"}) ||
         name == "python";
}

/// Wrappers and runtimes that are compiled into the user's own program are known by their names.
inline bool is_library_function(std::string_view function) {
  // A template's name follows its return type, which has no parenthesis or angle bracket if it is
  // one of these.
  for (const std::string_view result : {"void ", "int ", "bool ", "auto ", "cudaError "}) {
    if (function.starts_with(result)) {
      function.remove_prefix(result.size());
    }
  }
  const bool is_runtime_call = function.starts_with("cuda") && function.size() > 4 &&
                               function[4] >= 'A' && function[4] <= 'Z';
  return is_runtime_call || function == "_start" ||
         starts_with_any(function, {"std::", "__gnu_cxx::", "boost::", "cl::", "vk::", "thrust::",
                                    "cub::", "sycl::", "Kokkos::", "kernlap::", "__cuda",
                                    "libcudart_static", "__device_stub_", "__wrapper__device_stub_",
                                    "__libc_", "<built-in ", "nn.Module: "});
}

}  // namespace library_frames

inline bool is_kernlap_module(std::string_view module) {
  return library_frames::last_part(module).starts_with("libkernlap");
}

/// Whether a module is one through which a program reaches a device. kernlap's agents stand in
/// front of the drivers that have no such name.
inline bool is_device_api_module(std::string_view module) {
  return library_frames::starts_with_any(
      library_frames::last_part(module),
      {"libkernlap", "libOpenCL", "libpocl", "libcuda", "libnvidia", "libamdhip", "libhsa",
       "libvulkan", "libomptarget"});
}

/// Whether a frame lies outside the user's own code. `file` is the path of its source and `module`
/// that of its program or shared library. Any of the three may be empty.
inline bool is_library_frame(std::string_view function, std::string_view file,
                             std::string_view module) {
  return library_frames::is_library_function(function) || library_frames::is_library_file(file) ||
         library_frames::is_library_module(module);
}

}  // namespace kernlap::model
