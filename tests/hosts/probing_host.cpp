// Looks for OpenCL in every way without linking it, and prints what it finds.
#include <dlfcn.h>

#include <cstdio>

extern "C" {
[[gnu::weak, gnu::visibility("default")]] int clFinish(
    void* queue);  // NOLINT(readability-identifier-naming)
bool fill_function_pointers(void* address);
}

namespace {

void print_owner(const char* how, void* address) {
  Dl_info owner{};
  std::printf("%s: %s\n", how,
              address != nullptr && dladdr(address, &owner) != 0 ? owner.dli_fname : "nothing");
}

}  // namespace

int main() {
  print_owner("weak", reinterpret_cast<void*>(clFinish));
  print_owner("default", dlsym(RTLD_DEFAULT, "clFinish"));
  std::printf("error: %d\n", dlerror() != nullptr ? 1 : 0);
  print_owner("next", dlsym(RTLD_NEXT, "clFinish"));
  print_owner("program", dlsym(dlopen(nullptr, RTLD_LAZY), "clFinish"));
  void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
  print_owner("loader", dlsym(loader, "clFinish"));
  print_owner("default, with a local loader", dlsym(RTLD_DEFAULT, "clFinish"));
  std::printf("pointer was empty: %d\n",
              fill_function_pointers(dlsym(loader, "clWaitForEvents")) ? 1 : 0);
}
