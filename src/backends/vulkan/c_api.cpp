// The functions of the C interface that make Vulkan markers and timers.
#include "library/c_api.hpp"

#include "kernlap/vulkan.hpp"

kernlap_status kernlap_mark_vulkan(VkCommandBuffer_T* commands, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::vulkan::mark(commands); });
}

kernlap_status kernlap_timer_create_vulkan(VkCommandBuffer_T* commands, kernlap_timer** timer) {
  return kernlap::library::create_in(timer, [&] { return kernlap::vulkan::Timer(commands); });
}
