// What the layer needs of VK_EXT_shader_object, for Vulkan headers that are older than it.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>

#if !defined(VK_EXT_shader_object)

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)

inline constexpr std::int32_t VK_OBJECT_TYPE_SHADER_EXT = 1000482000;

struct VkShaderCreateInfoEXT {
  std::int32_t sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags nextStage;
  std::uint32_t codeType;
  std::size_t codeSize;
  const void* pCode;
  const char* pName;
  std::uint32_t setLayoutCount;
  const VkDescriptorSetLayout* pSetLayouts;
  std::uint32_t pushConstantRangeCount;
  const VkPushConstantRange* pPushConstantRanges;
  const VkSpecializationInfo* pSpecializationInfo;
};

using PFN_vkCreateShadersEXT = VkResult(VKAPI_PTR*)(VkDevice, std::uint32_t,
                                                    const VkShaderCreateInfoEXT*,
                                                    const VkAllocationCallbacks*, VkShaderEXT*);
using PFN_vkCmdBindShadersEXT = void(VKAPI_PTR*)(VkCommandBuffer, std::uint32_t,
                                                 const VkShaderStageFlagBits*, const VkShaderEXT*);

#endif
