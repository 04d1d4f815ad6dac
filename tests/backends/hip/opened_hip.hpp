// Calls a HIP runtime that is opened at run time, with no header of ROCm's.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace opened_hip {

struct Dim3 {
  unsigned x, y, z;
};

/// The first call opens the runtime, unless the program is linked to it.
template <class Result = int, class... Arguments>
Result call(const char* function, Arguments... arguments) {
  static void* const library = dlopen("libamdhip64.so.7", RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, function) : nullptr;
  if (address == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());
    std::exit(3);
  }
  return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
}

/// On the stand-in, the kernel of that name takes so long.
inline int launch(const char* name, std::uint64_t ns) {
  void* argument = &ns;
  return call("hipModuleLaunchKernel", name, 8U, 1U, 1U, 32U, 1U, 1U, 0U, nullptr, &argument,
              nullptr);
}

}  // namespace opened_hip
