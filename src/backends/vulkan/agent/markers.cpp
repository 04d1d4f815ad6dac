// The layer's side of the library's markers.
#include "backends/vulkan/agent/live_devices.hpp"
#include "backends/vulkan/marker_interface.hpp"
#include "base/library.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// It lives while the library or a Recording has it, which may be longer than its device does.
struct OwnedMarker : vulkan::MarkerState {
  std::string name_of_device;
  std::shared_ptr<vulkan::MarkerState> held_by_library;
};

const vulkan::MarkerState* place_marker(VkCommandBuffer handle, const char** cause) {
  CommandBuffer* buffer = find_open_buffer(handle);
  if (buffer == nullptr) {
    *cause = "it is not being recorded, or its instance was made before kernlap's layer was set up";
    return nullptr;
  }
  *cause = "there is no memory";
  return capture::without_throwing([&]() -> const vulkan::MarkerState* {
    const auto marker = std::make_shared<OwnedMarker>();
    marker->name_of_device = buffer->device->name;
    marker->device_name = marker->name_of_device.c_str();
    marker->device_number = buffer->device->number;
    if (const char* refusal = buffer->place_marker(marker)) {
      *cause = refusal;
      return nullptr;
    }
    marker->held_by_library = marker;
    return marker.get();
  });
}

void release_marker(const vulkan::MarkerState* marker) {
  const auto last_hold = std::move(
      static_cast<OwnedMarker*>(const_cast<vulkan::MarkerState*>(marker))->held_by_library);
}

}  // namespace
}  // namespace kernlap::vulkan_agent

extern "C" KERNLAP_EXPORT const kernlap::vulkan::MarkerInterface* kernlap_vulkan_markers_1() {
  using namespace kernlap::vulkan_agent;
  static constexpr kernlap::vulkan::MarkerInterface markers{place_marker, release_marker,
                                                            harvest_every_device};
  return &markers;
}
