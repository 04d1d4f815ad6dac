// A made-up API with one device, which has two lanes. It knows nothing of kernlap.
#pragma once

#include <cstdint>

extern "C" {

struct ToyLaunch {
  const char* kernel;
  std::uint32_t lane;
  std::uint64_t items;
};

/// The device's own stamps. Its clock is an hour ahead of the host's.
struct ToyStamps {
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

/// TOY_FAULT makes this call misbehave as a broken driver does: "crash", "hang" or "exit".
[[gnu::visibility("default")]] const char* toy_device_name();

/// Runs a kernel, which takes exactly one microsecond for each item.
[[gnu::visibility("default")]] void toy_launch(const ToyLaunch* launch);

/// If TOY_TOOL names a library, every launch goes through this function of it, which must call
/// `run`.
[[gnu::visibility("default")]] void toy_tool_launch(const ToyLaunch* launch,
                                                    ToyStamps (*run)(const ToyLaunch* launch));
}
