// For loaders without layers. It stands in for the hooked functions, whether the program links them
// or finds them with dlsym. At the first call it sends them through the layer; or, if the loader
// has loaded the layer itself, straight on.
#include <dlfcn.h>
#include <pthread.h>
#include <climits>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "capture/opencl/functions.hpp"

namespace {

using Lookup = void* (*)(void*, const char*) noexcept;

Lookup real_dlsym() {
  static constinit std::atomic<Lookup> found = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
    if (found == nullptr) {
      found = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
    }
  }
  return found;
}

/// The handle in which the program first looked up a hooked function.
constinit std::atomic<void*> opened_loader = nullptr;

/// What the program would call without this library.
void* find_real(const char* name) {
  void* address = real_dlsym()(RTLD_NEXT, name);
  if (address == nullptr) {  // the loader came in with a plug-in, and is not in the global scope
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    loader = loader != nullptr ? loader : opened_loader.load();
    address = loader != nullptr ? real_dlsym()(loader, name) : nullptr;
  }
  dlerror();
  return address;
}

const cl_icd_dispatch* wrap_in_layer(const cl_icd_dispatch& real) {
  Dl_info self{};
  char path[PATH_MAX + 32];
  if (dladdr(reinterpret_cast<void*>(&find_real), &self) == 0 ||
      realpath(self.dli_fname, path) == nullptr) {
    return nullptr;
  }
  std::strcpy(std::strrchr(path, '/'), "/libkernlap_opencl.so");
  void* layer = dlopen(path, RTLD_LAZY);
  void* wrap = layer != nullptr ? real_dlsym()(layer, "kernlap_opencl_wrap") : nullptr;
  dlerror();
  return wrap != nullptr ? reinterpret_cast<decltype(&kernlap_opencl_wrap)>(wrap)(&real) : nullptr;
}

constinit cl_icd_dispatch real{};
constinit std::atomic<const cl_icd_dispatch*> chosen = nullptr;
constinit pthread_mutex_t choosing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

[[gnu::noinline]] const cl_icd_dispatch& choose() {
  static constinit bool is_choosing = false;  // the loader may call back while it starts
  pthread_mutex_lock(&choosing);
  if (chosen == nullptr && !is_choosing) {
    is_choosing = true;
#define KERNLAP_FIND(name, parameters) \
  real.name = reinterpret_cast<decltype(real.name)>(find_real(#name));
    KERNLAP_OPENCL_HOOKED(KERNLAP_FIND)
    KERNLAP_OPENCL_CALLED(KERNLAP_FIND)
    if (cl_uint count = 0; real.clGetPlatformIDs != nullptr) {
      real.clGetPlatformIDs(0, nullptr, &count);  // by now, a loader with layers has loaded them
      const cl_icd_dispatch* wrapped = wrap_in_layer(real);
      chosen = wrapped != nullptr ? wrapped : &real;
    }
    is_choosing = false;
  }
  pthread_mutex_unlock(&choosing);
  return chosen != nullptr ? *chosen : real;
}

template <class Result, class... Parameters>
Result call_first(Result (*cl_icd_dispatch::*entry)(Parameters...), Parameters... arguments) {
  if (const auto function = choose().*entry) {
    return function(arguments...);
  }
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return CL_INVALID_OPERATION;
  }
}

template <auto Entry, class... Parameters>
[[gnu::noinline]] auto call_slowly(Parameters... arguments) {
  return call_first(Entry, arguments...);
}

/// Both ways are tail calls with the same arguments, so this compiles to a test and a jump.
template <auto Entry, class... Parameters>
[[gnu::always_inline]] inline auto call(Parameters... arguments) {
  const cl_icd_dispatch* table = chosen.load(std::memory_order_acquire);
  const auto function = table != nullptr ? table->*Entry : nullptr;
  return (function != nullptr ? function : call_slowly<Entry, Parameters...>)(arguments...);
}

template <class Function>
struct Signature;
template <class Returned, class... Parameters>
struct Signature<Returned(Parameters...)> {
  using Result = Returned;
  template <std::size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

}  // namespace

// clang-format off
#define KERNLAP_LIST_1(X, name) X(name, 0)
#define KERNLAP_LIST_2(X, name) KERNLAP_LIST_1(X, name), X(name, 1)
#define KERNLAP_LIST_3(X, name) KERNLAP_LIST_2(X, name), X(name, 2)
#define KERNLAP_LIST_4(X, name) KERNLAP_LIST_3(X, name), X(name, 3)
#define KERNLAP_LIST_5(X, name) KERNLAP_LIST_4(X, name), X(name, 4)
#define KERNLAP_LIST_6(X, name) KERNLAP_LIST_5(X, name), X(name, 5)
#define KERNLAP_LIST_7(X, name) KERNLAP_LIST_6(X, name), X(name, 6)
#define KERNLAP_LIST_8(X, name) KERNLAP_LIST_7(X, name), X(name, 7)
#define KERNLAP_LIST_9(X, name) KERNLAP_LIST_8(X, name), X(name, 8)
#define KERNLAP_LIST_10(X, name) KERNLAP_LIST_9(X, name), X(name, 9)
#define KERNLAP_LIST_11(X, name) KERNLAP_LIST_10(X, name), X(name, 10)
#define KERNLAP_LIST_12(X, name) KERNLAP_LIST_11(X, name), X(name, 11)
#define KERNLAP_LIST_13(X, name) KERNLAP_LIST_12(X, name), X(name, 12)
#define KERNLAP_LIST_14(X, name) KERNLAP_LIST_13(X, name), X(name, 13)
// clang-format on
#define KERNLAP_PARAMETER(name, index) Signature<decltype(name)>::Parameter<index> argument##index
#define KERNLAP_ARGUMENT(name, index) argument##index
#define KERNLAP_DEFINE(name, count)                                                    \
  extern "C" [[gnu::visibility("default")]] Signature<decltype(name)>::Result name(    \
      KERNLAP_LIST_##count(KERNLAP_PARAMETER, name)) {                                 \
    return call<&cl_icd_dispatch::name>(KERNLAP_LIST_##count(KERNLAP_ARGUMENT, name)); \
  }
KERNLAP_OPENCL_HOOKED(KERNLAP_DEFINE)

namespace {

void* stand_in_for(const char* wanted) {
#define KERNLAP_ENTRY(name, parameters) {#name, reinterpret_cast<void*>(&(name))},
  const struct {
    const char* name;
    void* address;
  } stand_ins[] = {KERNLAP_OPENCL_HOOKED(KERNLAP_ENTRY)};
  for (const auto& [name, address] : stand_ins) {
    if (std::strcmp(name, wanted) == 0) {
      return address;
    }
  }
  return nullptr;
}

[[gnu::noinline]] void* look_up_hooked(void* handle, const char* name, void* stand_in) {
  if (handle == RTLD_DEFAULT) {
    // Without a loader the name must stay undefined, as it would be without this library.
    return find_real(name) != nullptr ? stand_in : real_dlsym()(RTLD_NEXT, name);
  }
  void* found = real_dlsym()(handle, name);
  if (found == nullptr) {
    return nullptr;
  }
  // A loader looks up a driver's functions in the same way; those must not be turned aside.
  const bool is_driver = real_dlsym()(handle, "clIcdGetPlatformIDsKHR") != nullptr;
  if (void* none = nullptr; !is_driver) {
    opened_loader.compare_exchange_strong(none, handle);
  }
  return found == find_real(name) ? stand_in : found;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  if (handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'l') {
    if (void* stand_in = stand_in_for(name)) {
      return look_up_hooked(handle, name, stand_in);
    }
  }
  // A tail call: dlsym tells from its return address which library is asking.
  return real_dlsym()(handle, name);
}
