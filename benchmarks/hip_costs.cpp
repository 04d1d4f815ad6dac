// What the HIP agent costs. It prints nanoseconds as JSON, and is run under `kernlap run`.
//
//   hip_costs launch   a launch with no hook, with one that only reads the clock, and with
//   kernlap's hip_costs records  twenty million device records of the stand-in
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "backends/elf_image.hpp"
#include "backends/hip/version.hpp"
#include "base/clock.hpp"

namespace {

using kernlap::base::monotonic_ns;

struct Dim3 {
  unsigned x, y, z;
};

template <class Function>
Function* hip(const char* name) {
  static void* const library = dlopen("libamdhip64.so.7", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

const kernlap::base::TickSource tick_source = kernlap::base::best_tick_source();
std::size_t frame_bytes = 0;

void read_clock(unsigned /*id*/, void* /*frame*/) {
  asm volatile("" ::"r"(kernlap::base::read_ticks(tick_source)));
}

int clock_hook(unsigned domain, unsigned /*id*/, std::byte* frame) {
  constexpr unsigned api_domain = 3;
  if (domain != api_domain) {
    return -1;
  }
  const std::array phases{read_clock, read_clock};
  std::memset(frame, 0, sizeof(std::uint64_t));
  std::memcpy(frame + frame_bytes + 16, static_cast<const void*>(phases.data()), sizeof phases);
  return 0;
}

/// The runtime cannot be asked for its hook, but only one of its variables points into the agent.
void* registered_hook(void (*register_hook)(void*)) {
  using kernlap::backends::ElfImage;
  const ElfImage runtime = kernlap::backends::find_image([&](const ElfImage& image, std::size_t) {
    return image.contains(reinterpret_cast<void*>(register_hook));
  });
  const ElfImage agent = kernlap::backends::find_image([](const ElfImage& image, std::size_t) {
    return image.function("kernlap_attach") != nullptr;
  });
  void* hook = nullptr;
  runtime.for_each_data_segment([&](std::span<void*> words) {
    for (void* word : words) {
      hook = agent.contains(word) ? word : hook;
    }
  });
  return hook;
}

void time_launches() {
  int version = 0;
  hip<int(int*)>("hipRuntimeGetVersion")(&version);
  frame_bytes = kernlap::hip::RuntimeVersion(version).call_frame_bytes().value_or(0);
  const auto register_hook = hip<void(void*)>("hipRegisterTracerCallback");
  const auto launch = hip<int(void*, Dim3, Dim3, void**, std::size_t, void*)>("hipLaunchKernel");
  const std::array<void*, 3> hooks{nullptr, reinterpret_cast<void*>(clock_hook),
                                   registered_hook(register_hook)};
  std::array<double, 3> least_ns{1e9, 1e9, 1e9};
  constexpr int launches = 100'000;
  for (int round = 0; round < 60 && frame_bytes != 0; ++round) {
    for (std::size_t variant = 0; variant < hooks.size(); ++variant) {
      register_hook(hooks[variant]);
      const std::int64_t began_ns = monotonic_ns();
      for (int count = 0; count < launches; ++count) {
        launch(&frame_bytes, {4, 1, 1}, {64, 1, 1}, nullptr, 0, nullptr);
      }
      const double ns = static_cast<double>(monotonic_ns() - began_ns) / launches;
      least_ns[variant] = std::min(least_ns[variant], ns);
    }
  }
  std::printf("{\"alone\": %f, \"clock\": %f, \"kernlap\": %f}\n", least_ns[0], least_ns[1],
              least_ns[2]);
}

void time_records() {
  constexpr unsigned graphs = 20'000;
  constexpr unsigned kernels = 1000;
  const char* name =
      "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_";
  const auto flood = hip<void(unsigned, const char*)>("scripted_flood");
  const std::int64_t began_ns = monotonic_ns();
  for (unsigned graph = 0; graph < graphs; ++graph) {
    flood(kernels, name);
  }
  std::printf("{\"records\": %u, \"ns\": %lld}\n", graphs * kernels,
              static_cast<long long>(monotonic_ns() - began_ns));
}

}  // namespace

int main(int count, char** words) {
  if (count > 1 && std::string_view(words[1]) == "launch") {
    time_launches();
  } else {
    time_records();
  }
}
