// Shared libraries, loaded at run time.
#pragma once

#include <array>
#include <string>
#include <vector>

/// Marks a C function that other modules may find.
#if defined(_WIN32)
#define KERNLAP_EXPORT __declspec(dllexport)
#else
#define KERNLAP_EXPORT [[gnu::visibility("default")]]
#endif

namespace kernlap::base {

/// Whether there are agents, which capture kernels.
#if defined(__linux__)
inline constexpr bool has_agents = true;
#else
inline constexpr bool has_agents = false;
#endif

#if defined(_WIN32)
inline constexpr const char* opencl_loader_name = "OpenCL.dll";
inline constexpr const char* cuda_driver_name = "nvcuda.dll";
inline constexpr std::array hip_runtime_names{"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"};
#else
#if defined(__APPLE__)
inline constexpr const char* opencl_loader_name =
    "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
inline constexpr const char* opencl_loader_name = "libOpenCL.so.1";
#endif
inline constexpr const char* cuda_driver_name = "libcuda.so.1";
inline constexpr std::array hip_runtime_names{"libamdhip64.so.7", "libamdhip64.so.6",
                                              "libamdhip64.so.5", "libamdhip64.so"};
#endif

/// A library that stays loaded until the process ends.
class Library {
 public:
  Library() = default;

  static Library load(const std::string& name);
  /// Only finds a library that the process already has.
  static Library loaded(const std::string& name);

  /// Where the program's own calls of `symbol` go; else the first of `names` that the process has,
  /// and else the first that loads.
  static Library providing(const char* symbol, const std::vector<std::string>& names);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why `load` failed.
  [[nodiscard]] const std::string& error() const { return error_; }

  /// Null where there is no such symbol.
  [[nodiscard]] void* symbol(const char* name) const;
  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(symbol(name));
    return function != nullptr;
  }

 private:
  static Library program();

  void* handle_ = nullptr;
  std::string error_;
};

/// The file of the library or program that holds `address`; empty where unknown.
std::string module_path(const void* address);

}  // namespace kernlap::base
