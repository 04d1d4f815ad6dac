// Looks at the shared libraries that the process has, without loading one or keeping one loaded.
// Only the agents' set-up needs this, so on a system without agents it finds nothing.
#pragma once

#include <string>
#include <vector>

namespace kernlap::backends {

/// The path of each.
std::vector<std::string> loaded_modules();

/// A library that the process already has. It cannot be unloaded while this object lives.
class LoadedModule {
 public:
  explicit LoadedModule(const std::string& name);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  explicit operator bool() const { return handle_ != nullptr; }
  /// Null unless the library, or one that it needs, defines the symbol.
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace kernlap::backends
