// Shared libraries, loaded at run time.
#pragma once

#include <string>

namespace kernlap::platform {

/// A library that stays loaded until the process ends.
class Library {
 public:
  Library() = default;

  static Library load(const std::string& name);
  /// Only finds a library that the process already has.
  static Library loaded(const std::string& name);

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
  void* handle_ = nullptr;
  std::string error_;
};

/// The file of the library or program that holds `address`; empty where unknown.
std::string module_path(const void* address);

}  // namespace kernlap::platform
