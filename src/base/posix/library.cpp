#include "base/library.hpp"

#include <dlfcn.h>

namespace kernlap::base {

Library Library::load(const std::string& name) {
  Library library;
  library.handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_NODELETE);
  if (const char* error = library ? nullptr : dlerror()) {
    library.error_ = error;
  }
  return library;
}

Library Library::loaded(const std::string& name) {
  Library library;
  library.handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_NODELETE | RTLD_NOLOAD);
  dlerror();  // the program must not find our error
  return library;
}

Library Library::program() {
  Library library;
  library.handle_ = dlopen(nullptr, RTLD_LAZY);
  return library;
}

void* Library::symbol(const char* name) const {
  void* address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
  if (address == nullptr) {
    dlerror();
  }
  return address;
}

std::string module_path(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "";
}

}  // namespace kernlap::base
