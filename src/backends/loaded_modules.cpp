#include "backends/loaded_modules.hpp"

#if defined(__linux__)
#include <dlfcn.h>
#include <link.h>
#endif

namespace kernlap::backends {

#if defined(__linux__)

std::vector<std::string> loaded_modules() {
  std::vector<std::string> paths;
  const auto add_path = [](dl_phdr_info* module, std::size_t /*bytes*/, void* list) {
    if (module->dlpi_name != nullptr && *module->dlpi_name != '\0') {
      static_cast<std::vector<std::string>*>(list)->emplace_back(module->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add_path, &paths);
  return paths;
}

LoadedModule::LoadedModule(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
  dlerror();  // the program must not find our error
}

LoadedModule::~LoadedModule() {
  if (handle_ != nullptr) {
    dlclose(handle_);
  }
}

void* LoadedModule::symbol(const char* name) const {
  void* address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
  dlerror();
  return address;
}

#else

std::vector<std::string> loaded_modules() {
  return {};
}

LoadedModule::LoadedModule(const std::string& /*name*/) {}

LoadedModule::~LoadedModule() = default;

void* LoadedModule::symbol(const char* /*name*/) const {
  return nullptr;
}

#endif

}  // namespace kernlap::backends
