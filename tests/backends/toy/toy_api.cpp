#include "toy_api.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

std::uint64_t device_clock_ns() {
  constexpr std::uint64_t seconds_ahead = 3600;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((now.tv_sec + seconds_ahead) * 1'000'000'000) + now.tv_nsec;
}

ToyStamps run_kernel(const ToyLaunch* launch) {
  const std::uint64_t start_ns = device_clock_ns();
  const std::uint64_t end_ns = start_ns + (launch->items * 1000);
  while (device_clock_ns() < end_ns) {
  }
  return {start_ns, end_ns};
}

decltype(&toy_tool_launch) load_tool() {
  const char* path = std::getenv("TOY_TOOL");
  void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (tool == nullptr) {
    return nullptr;
  }
  return reinterpret_cast<decltype(&toy_tool_launch)>(dlsym(tool, "toy_tool_launch"));
}

}  // namespace

const char* toy_device_name() {
  const char* setting = std::getenv("TOY_FAULT");
  const std::string_view fault = setting != nullptr ? setting : "";
  if (fault == "crash") {
    std::raise(SIGSEGV);
  }
  if (fault == "exit") {
    _exit(0);
  }
  while (fault == "hang") {
    pause();
  }
  return "Toy Engine";
}

void toy_launch(const ToyLaunch* launch) {
  static const auto tool = load_tool();
  if (tool != nullptr) {
    tool(launch, run_kernel);
  } else {
    run_kernel(launch);
  }
}
