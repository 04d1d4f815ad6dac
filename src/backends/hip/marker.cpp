#include <fmt/core.h>

#include <optional>

#include "backends/hip/runtime.hpp"
#include "kernlap/error.hpp"
#include "kernlap/hip.hpp"
#include "library/stream_event.hpp"

namespace kernlap::hip {
namespace {

struct Hip {
  using Handle = ihipEvent_t*;
  using Stream = hip::Stream;
  using Owner = int;
  using Binding = HipBinding;

  static const HipRuntime& api() { return hip_runtime(); }
  static int create(Handle* event) { return api().create_event(event); }
  static std::string describe(Owner device) {
    return fmt::format("HIP device {} ({})", device, api().name_of(device));
  }
};

/// None for the null, legacy and per-thread streams, which belong to whichever device is current.
std::optional<int> device_of(Stream stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) <= 2) {
    return std::nullopt;
  }
  const int device = Hip::api().stream_device(stream);
  if (device < 0) {
    throw Error("this is no valid HIP stream");
  }
  return device;
}

std::function<Marker()> marker_source(int device, Stream stream) {
  int count = 0;
  Hip::api().check(Hip::api().device_count(&count), "hipGetDeviceCount");
  if (device < 0 || device >= count) {
    throw Error(fmt::format("there is no HIP device {}; this process sees {}", device, count));
  }
  if (const int owner = device_of(stream).value_or(device); owner != device) {
    throw Error(fmt::format("the timer is for HIP device {}, but its stream belongs to {}", device,
                            Hip::describe(owner)));
  }
  return [device, stream] {
    return Marker(std::make_shared<detail::StreamEvent<Hip>>(device, stream));
  };
}

}  // namespace

Marker mark(Stream stream) {
  std::optional<int> device = device_of(stream);
  if (!device) {
    Hip::api().check(Hip::api().current_device(&device.emplace()), "hipGetDevice");
  }
  return Marker(std::make_shared<detail::StreamEvent<Hip>>(*device, stream));
}

Timer::Timer(int device, Stream stream, std::string label)
    : kernlap::Timer(marker_source(device, stream), std::move(label)) {}

}  // namespace kernlap::hip

kernlap::Marker kernlap::detail::mark_hip(hip::Stream stream) {
  return hip::mark(stream);
}

kernlap::Timer kernlap::detail::hip_timer(int device, hip::Stream stream, std::string label) {
  return hip::Timer(device, stream, std::move(label));
}
