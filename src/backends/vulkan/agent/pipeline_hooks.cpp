// Follows compute shaders from their modules to the command buffers that bind them, and records the
// building of pipelines.
#include <span>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// A handle is a pointer or a number, depending on the system.
const void* as_key(auto handle) {
  return reinterpret_cast<const void*>(handle);
}

ShaderFacts facts_of_code(const void* code, std::size_t bytes) {
  return read_spirv({static_cast<const std::byte*>(code), code != nullptr ? bytes : 0});
}

/// A stage has a module, or its code in its chain, or only an identifier from an earlier run.
ShaderModule module_of(Device& device, const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) {
    return with_objects(device, [&] {
      const auto found = device.modules.find(stage.module);
      return found != device.modules.end() ? found->second : ShaderModule{};
    });
  }
  ShaderModule module;
  if (const auto* code = find_in_chain<VkShaderModuleCreateInfo>(
          stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    module.facts = facts_of_code(code->pCode, code->codeSize);
  } else if (const auto* known = find_in_chain<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
                 stage.pNext,
                 VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT)) {
    module.facts = facts_of_code(known->pIdentifier, known->identifierSize);
  }
  const auto* name = find_in_chain<VkDebugUtilsObjectNameInfoEXT>(
      stage.pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
  if (name != nullptr && name->pObjectName != nullptr) {
    module.debug_name = name->pObjectName;
  }
  return module;
}

const CommandKind* kernel_of(Device& device, const VkComputePipelineCreateInfo& info) {
  const ShaderModule module = module_of(device, info.stage);
  return kernel_kind(
      {module.facts, module.debug_name, info.stage.pName, info.stage.pSpecializationInfo});
}

const CommandKind* kernel_of(Device& /*device*/, const VkShaderCreateInfoEXT& info) {
  if (info.stage != VK_SHADER_STAGE_COMPUTE_BIT) {
    return nullptr;
  }
  // Code in the driver's own format is not SPIR-V, so it gets only its hash.
  return kernel_kind(
      {facts_of_code(info.pCode, info.codeSize), "", info.pName, info.pSpecializationInfo});
}

const CommandKind* kernel_of(Device& /*device*/, const VkGraphicsPipelineCreateInfo& /*info*/) {
  return nullptr;
}

/// Makes pipelines or shader objects through `create`, follows them, and records the build.
template <class Info, class Handle>
VkResult build(Device& device, const char* function, std::span<const Info> infos,
               const Handle* made, auto create) {
  const record::Ticks begin = record::now();
  const VkResult result = create();
  const record::Ticks end = record::now();

  record::Id program = 0;
  for (std::size_t index = 0; index < infos.size(); ++index) {
    const CommandKind* kernel =
        capture::without_throwing([&] { return kernel_of(device, infos[index]); });
    // A call that fails may still make some. The entry of an earlier object must not stay.
    with_objects(device, [&] { device.kernels.store(as_key(made[index]), kernel); });
    program = kernel != nullptr && infos.size() == 1 ? kernel->program : 0;
  }
  if (record::is_recording()) {
    const record::Id operation =
        record::define(record::Operation{.kind = model::Kind::build,
                                         .backend = backend,
                                         .name = record::define_name("build pipeline"),
                                         .call = record::define_name(function),
                                         .program = program});
    record::write_wait_or_build(
        {.backend = backend,
         .operation = operation,
         .begin = begin,
         .end = end,
         .flags = result < VK_SUCCESS ? record::CallRecord::failed : std::uint16_t{0},
         .stack = record::take_stack(operation)});
  }
  return result;
}

void install_build_hooks(Functions& hooks) {
  hooks.CreateComputePipelines = [](VkDevice handle, auto cache, std::uint32_t count, auto infos,
                                    auto allocator, VkPipeline* made) {
    Device& device = device_of(handle);
    return build(device, "vkCreateComputePipelines", std::span(infos, count), made, [&] {
      return device.next.CreateComputePipelines(handle, cache, count, infos, allocator, made);
    });
  };
  hooks.CreateGraphicsPipelines = [](VkDevice handle, auto cache, std::uint32_t count, auto infos,
                                     auto allocator, VkPipeline* made) {
    Device& device = device_of(handle);
    return build(device, "vkCreateGraphicsPipelines", std::span(infos, count), made, [&] {
      return device.next.CreateGraphicsPipelines(handle, cache, count, infos, allocator, made);
    });
  };
  hooks.CreateShadersEXT = [](VkDevice handle, std::uint32_t count, auto infos, auto allocator,
                              VkShaderEXT* made) {
    Device& device = device_of(handle);
    return build(device, "vkCreateShadersEXT", std::span(infos, count), made, [&] {
      return device.next.CreateShadersEXT(handle, count, infos, allocator, made);
    });
  };
}

void install_module_hooks(Functions& hooks) {
  hooks.CreateShaderModule = [](VkDevice handle, auto info, auto allocator, VkShaderModule* made) {
    Device& device = device_of(handle);
    const VkResult result = device.next.CreateShaderModule(handle, info, allocator, made);
    if (result == VK_SUCCESS) {
      capture::without_throwing([&] {
        ShaderModule module{facts_of_code(info->pCode, info->codeSize)};
        with_objects(device, [&] { device.modules[*made] = std::move(module); });
      });
    }
    return result;
  };
  hooks.DestroyShaderModule = [](VkDevice handle, VkShaderModule module, auto allocator) {
    Device& device = device_of(handle);
    with_objects(device, [&] { device.modules.erase(module); });
    device.next.DestroyShaderModule(handle, module, allocator);
  };
}

void name_module(Device& device, std::uint64_t handle, const char* name) {
  with_objects(device, [&] {
    const auto found = device.modules.find(reinterpret_cast<VkShaderModule>(handle));
    if (found != device.modules.end()) {
      found->second.debug_name = name != nullptr ? name : "";
    }
  });
}

void name_kernel(Device& device, std::uint64_t handle, const char* name) {
  const CommandKind* kernel = device.kernels.find(as_key(handle));
  if (kernel != nullptr && name != nullptr) {
    with_objects(device,
                 [&] { device.kernels.store(as_key(handle), renamed_kernel(*kernel, name)); });
  }
}

void install_naming_hooks(Functions& hooks) {
  hooks.SetDebugUtilsObjectNameEXT = [](VkDevice handle, auto info) {
    Device& device = device_of(handle);
    const auto type = static_cast<std::int32_t>(info->objectType);
    if (type == VK_OBJECT_TYPE_SHADER_MODULE) {
      name_module(device, info->objectHandle, info->pObjectName);
    } else if (type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_EXT) {
      name_kernel(device, info->objectHandle, info->pObjectName);
    }
    const auto next = device.next.SetDebugUtilsObjectNameEXT;
    return next != nullptr ? next(handle, info) : VK_SUCCESS;
  };
  hooks.DebugMarkerSetObjectNameEXT = [](VkDevice handle, auto info) {
    Device& device = device_of(handle);
    if (info->objectType == VK_DEBUG_REPORT_OBJECT_TYPE_SHADER_MODULE_EXT) {
      name_module(device, info->object, info->pObjectName);
    } else if (info->objectType == VK_DEBUG_REPORT_OBJECT_TYPE_PIPELINE_EXT) {
      name_kernel(device, info->object, info->pObjectName);
    }
    return device.next.DebugMarkerSetObjectNameEXT(handle, info);
  };
}

void install_binding_hooks(Functions& hooks) {
  hooks.CmdBindPipeline = [](VkCommandBuffer handle, VkPipelineBindPoint point,
                             VkPipeline pipeline) {
    CommandBuffer* buffer = find_open_buffer(handle);
    Device& device = device_of(handle, buffer);
    if (buffer != nullptr && point == VK_PIPELINE_BIND_POINT_COMPUTE) {
      buffer->bound_kernel = device.kernels.find(as_key(pipeline));
    }
    device.next.CmdBindPipeline(handle, point, pipeline);
  };
  hooks.CmdBindShadersEXT = [](VkCommandBuffer handle, std::uint32_t count, auto stages,
                               const VkShaderEXT* shaders) {
    CommandBuffer* buffer = find_open_buffer(handle);
    Device& device = device_of(handle, buffer);
    for (std::uint32_t index = 0; index < count && buffer != nullptr; ++index) {
      if (stages[index] == VK_SHADER_STAGE_COMPUTE_BIT && shaders != nullptr) {
        buffer->bound_kernel = device.kernels.find(as_key(shaders[index]));
      }
    }
    device.next.CmdBindShadersEXT(handle, count, stages, shaders);
  };
}

}  // namespace

void install_pipeline_hooks(Functions& hooks) {
  install_build_hooks(hooks);
  install_module_hooks(hooks);
  install_naming_hooks(hooks);
  install_binding_hooks(hooks);
}

}  // namespace kernlap::vulkan_agent
