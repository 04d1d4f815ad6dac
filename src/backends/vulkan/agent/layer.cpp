// The layer's face to the loader: it joins each instance's chain of layers, and hands out the
// hooks.
#include <algorithm>
#include <span>
#include <string_view>

#include "backends/vulkan/agent/instance.hpp"
#include "backends/vulkan/agent/live_devices.hpp"
#include "backends/vulkan/names.hpp"
#include "base/library.hpp"

namespace kernlap::vulkan_agent {
namespace {

constinit Functions layer_hooks;
constinit capture::HandleStates<Instance> instances;

bool start_layer() {
  if (!record::connect()) {
    return false;
  }
  backend = record::define_backend(vulkan::backend_name, vulkan::queue_word);
  for (const auto install : {install_command_buffer_hooks, install_command_hooks,
                             install_device_hooks, install_label_hooks, install_memory_hooks,
                             install_pipeline_hooks, install_submit_hooks, install_wait_hooks}) {
    install(layer_hooks);
  }
  set_up_live_devices();
  return true;
}

PFN_vkVoidFunction untyped(auto function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

/// The hook for a function of a device, or null.
PFN_vkVoidFunction find_hook(std::string_view wanted) {
  struct Hook {
    std::string_view name;
    std::string_view name_in_extension;
    PFN_vkVoidFunction function;
  };
#define KERNLAP_HOOK(name, suffix) Hook{"vk" #name, "vk" #name suffix, untyped(layer_hooks.name)},
  static const std::array hooks{KERNLAP_VULKAN_FUNCTIONS(KERNLAP_HOOK)};
#undef KERNLAP_HOOK
  const auto* found = std::ranges::find_if(hooks, [&](const Hook& hook) {
    return hook.name == wanted || hook.name_in_extension == wanted;
  });
  return found != hooks.end() ? found->function : nullptr;
}

/// A function that is not there without the layer is not there with it.
PFN_vkVoidFunction hook_or(PFN_vkVoidFunction next, const char* name) {
  const PFN_vkVoidFunction hook = next != nullptr ? find_hook(name) : nullptr;
  return hook != nullptr ? hook : next;
}

VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info,
                                               const VkAllocationCallbacks* allocator,
                                               VkInstance* handle) {
  auto* link = find_loader_info<VkLayerInstanceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  if (link == nullptr) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  Instance instance{.next_address = link->u.pLayerInfo->pfnNextGetInstanceProcAddr,
                    .next_physical_address = link->u.pLayerInfo->pfnNextGetPhysicalDeviceProcAddr};
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  const VkResult result =
      instance.next<PFN_vkCreateInstance>("vkCreateInstance")(info, allocator, handle);
  if (result != VK_SUCCESS) {
    return result;
  }
  instance.handle = *handle;
  if (info->pApplicationInfo != nullptr) {
    instance.api_version = std::max(instance.api_version, info->pApplicationInfo->apiVersion);
  }
  instance.has_properties2_extension =
      std::ranges::any_of(std::span(info->ppEnabledExtensionNames, info->enabledExtensionCount),
                          [](std::string_view name) {
                            return name == VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
                          });
  Instance* kept = instances.find_or_add(dispatch_key(*handle));
  if (kept == nullptr) {
    instance.next<PFN_vkDestroyInstance>("vkDestroyInstance")(*handle, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
  *kept = instance;
  return result;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice handle, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    return untyped(device_function);
  }
  const Device& device = device_of(handle);
  if (std::ranges::count(device.hidden_functions, name) != 0) {
    return nullptr;
  }
  return hook_or(device.next_address(handle, name), name);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance handle, const char* name) {
  const std::array<std::pair<std::string_view, PFN_vkVoidFunction>, 4> own{
      {{"vkGetInstanceProcAddr", untyped(instance_function)},
       {"vkGetDeviceProcAddr", untyped(device_function)},
       {"vkCreateInstance", untyped(create_instance)},
       {"vkCreateDevice", untyped(create_device)}}};
  for (const auto& [own_name, function] : own) {
    if (own_name == name) {
      return function;
    }
  }
  if (handle == VK_NULL_HANDLE) {
    return nullptr;
  }
  return hook_or(instance_of(handle).next_address(handle, name), name);
}

/// The loader asks here for those functions of physical devices that are newer than itself.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL physical_device_function(VkInstance handle,
                                                                  const char* name) {
  const PFN_GetPhysicalDeviceProcAddr next = instance_of(handle).next_physical_address;
  return next != nullptr ? next(handle, name) : nullptr;
}

}  // namespace

const Instance& instance_of(const void* handle) {
  return *instances.find(dispatch_key(handle));
}

}  // namespace kernlap::vulkan_agent

/// The manifest names this function. If it fails, the loader goes on without the layer.
extern "C" KERNLAP_EXPORT VkResult kernlap_vulkan_negotiate(VkNegotiateLayerInterface* interface) {
  using namespace kernlap::vulkan_agent;
  static const bool has_started = kernlap::capture::unnoticed(start_layer);
  constexpr std::uint32_t version = 2;
  if (!has_started || interface->loaderLayerInterfaceVersion < version) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  interface->loaderLayerInterfaceVersion = version;
  interface->pfnGetInstanceProcAddr = instance_function;
  interface->pfnGetDeviceProcAddr = device_function;
  interface->pfnGetPhysicalDeviceProcAddr = physical_device_function;
  return VK_SUCCESS;
}
