#include "base/library.hpp"

#include <system_error>

#include "base/windows/system.hpp"

namespace kernlap::base {

Library Library::load(const std::string& name) {
  // Not from the current folder, where anyone may have left a file of that name.
  if (LoadLibraryExW(widen(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) == nullptr) {
    const auto cause = static_cast<int>(GetLastError());
    Library library;
    library.error_ = name + ": " + std::system_category().message(cause);
    return library;
  }
  return loaded(name);
}

Library Library::loaded(const std::string& name) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, widen(name).c_str(), &module);
  Library library;
  library.handle_ = module;
  return library;
}

Library Library::program() {
  Library library;
  library.handle_ = GetModuleHandleW(nullptr);
  return library;
}

void* Library::symbol(const char* name) const {
  return handle_ != nullptr
             ? reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name))
             : nullptr;
}

std::string module_path(const void* address) {
  HMODULE module = nullptr;
  return GetModuleHandleExW(
             GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
             static_cast<LPCWSTR>(address), &module) != 0
             ? file_of(module)
             : "";
}

}  // namespace kernlap::base
