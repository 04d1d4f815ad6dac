// Loads shared libraries at run time, and finds their functions.
#pragma once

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
