#include "backends/opencl/preload/stand_ins.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/undisturbed.hpp"

namespace kernlap::opencl_preload {
namespace {

/// The way from one set of stand-ins to one OpenCL library.
struct Route {
  cl_icd_dispatch real;
  bool is_icd_loader;
  /// The layer's table, or `real`. It is chosen at the first call, as that starts the library.
  std::atomic<const cl_icd_dispatch*> chosen;
};
constinit std::array<Route, 4> routes{};
constinit std::size_t route_count = 0;

void* function_at(const cl_icd_dispatch& table, std::size_t entry) {
  return reinterpret_cast<void* const*>(&table)[entry];
}

/// The layer lies beside this library.
decltype(&kernlap_opencl_wrap) load_layer() {
  constexpr std::string_view file = "/libkernlap_opencl.so";
  Dl_info self{};
  std::array<char, PATH_MAX + file.size()> path{};
  if (dladdr(routes.data(), &self) == 0 || realpath(self.dli_fname, path.data()) == nullptr) {
    return nullptr;
  }
  std::memcpy(std::strrchr(path.data(), '/'), file.data(), file.size() + 1);
  void* layer = dlopen(path.data(), RTLD_LAZY);
  void* wrap = layer != nullptr ? real_dlsym()(layer, "kernlap_opencl_wrap") : nullptr;
  dlerror();
  return reinterpret_cast<decltype(&kernlap_opencl_wrap)>(wrap);
}

/// A library may pass its calls on to a loader that has put the layer in place by itself.
bool reaches_layer(const cl_icd_dispatch& real) {
  cl_uint count = 0;
  real.clGetPlatformIDs(0, nullptr, &count);  // by now, a loader with layers has loaded them
  return real.clGetExtensionFunctionAddress != nullptr &&
         real.clGetExtensionFunctionAddress(kernlap_opencl_probe) != nullptr;
}

[[gnu::noinline]] const cl_icd_dispatch& choose(Route& route) noexcept {
  static constinit pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  static constinit const Route* being_chosen = nullptr;  // the library may call back as it starts
  const base::UndisturbedScope undisturbed;
  pthread_mutex_lock(&mutex);
  if (route.chosen == nullptr && being_chosen != &route) {
    const Route* outer = std::exchange(being_chosen, &route);
    const auto wrap = reaches_layer(route.real) ? nullptr : load_layer();
    route.chosen = wrap != nullptr ? wrap(&route.real, route.is_icd_loader) : &route.real;
    being_chosen = outer;
  }
  pthread_mutex_unlock(&mutex);
  return route.chosen != nullptr ? *route.chosen : route.real;
}

template <std::size_t RouteIndex, auto Entry, class Result, class... Parameters>
[[gnu::noinline]] Result call_first(Parameters... arguments) {
  return (choose(routes[RouteIndex]).*Entry)(arguments...);
}

/// Both ways are tail calls with the same arguments, so this compiles to a test and a jump.
template <std::size_t RouteIndex, auto Entry, class Result, class... Parameters>
Result call_through_route(Parameters... arguments) {
  const cl_icd_dispatch* table = routes[RouteIndex].chosen.load(std::memory_order_acquire);
  return (table != nullptr ? table->*Entry
                           : call_first<RouteIndex, Entry, Result, Parameters...>)(arguments...);
}

template <std::size_t RouteIndex>
constexpr cl_icd_dispatch make_stand_ins() {
  cl_icd_dispatch table{};
#define KERNLAP_SET(name) table.name = call_through_route<RouteIndex, &cl_icd_dispatch::name>;
  KERNLAP_OPENCL_HOOKED(KERNLAP_SET)
#undef KERNLAP_SET
  return table;
}

constexpr std::array<cl_icd_dispatch, routes.size()> stand_ins{
    make_stand_ins<0>(), make_stand_ins<1>(), make_stand_ins<2>(), make_stand_ins<3>()};

}  // namespace

Lookup real_dlsym() {
  static constinit std::atomic<Lookup> found = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
    if (found == nullptr) {
      found = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
    }
  }
  return found;
}

std::optional<std::size_t> hooked_entry(const char* name) {
  if (name[0] != 'c' || name[1] != 'l' || name[2] < 'A' || name[2] > 'Z') {
    return std::nullopt;
  }
#define KERNLAP_ENTRY(function) {#function, offsetof(cl_icd_dispatch, function) / sizeof(void*)},
  static constexpr std::pair<const char*, std::size_t> entries[] = {
      KERNLAP_OPENCL_HOOKED(KERNLAP_ENTRY)};
#undef KERNLAP_ENTRY
  for (const auto& [hooked, entry] : entries) {
    if (std::strcmp(hooked, name) == 0) {
      return entry;
    }
  }
  return std::nullopt;
}

void* stand_in(const cl_icd_dispatch& real, bool is_icd_loader, std::size_t entry) {
  std::size_t index = 0;
  while (index < route_count && std::memcmp(&routes[index].real, &real, sizeof real) != 0) {
    ++index;
  }
  if (index == routes.size()) {
    return nullptr;
  }
  if (index == route_count) {
    routes[index].real = real;
    routes[index].is_icd_loader = is_icd_loader;
    ++route_count;
  }
  return function_at(stand_ins[index], entry);
}

bool is_real_function_in(std::size_t entry, const ElfImage& image) {
  for (std::size_t index = 0; index < route_count; ++index) {
    if (image.contains(function_at(routes[index].real, entry))) {
      return true;
    }
  }
  return false;
}

}  // namespace kernlap::opencl_preload
