// Uses Vulkan in the ways that the layer must follow, on any driver.
// usage: vulkan_program SCENARIO [OPTION=NUMBER...]
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>

#include "backends/vulkan/agent/shader_objects.hpp"
#include "gpu.hpp"
#include "kernlap/error.hpp"
#include "kernlap/vulkan.hpp"

namespace vulkan_tests {
namespace {

constexpr VkFlags simultaneous_use = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
std::map<std::string, std::uint32_t> options;

Recorder dispatches_of(const Gpu& gpu, VkPipeline pipeline, std::uint32_t count = 1) {
  return [&gpu, pipeline, count](VkCommandBuffer commands) {
    for (std::uint32_t index = 0; index < count; ++index) {
      gpu.dispatch(commands, pipeline);
    }
  };
}

void submit2(const Gpu& gpu, VkCommandBuffer commands, VkFence fence) {
  const VkCommandBufferSubmitInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                         commands};
  const VkSubmitInfo2 batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                            .commandBufferInfoCount = 1,
                            .pCommandBufferInfos = &buffer};
  check(vkQueueSubmit2(gpu.queues[0], 1, &batch, fence));
}

/// One of each sort of dispatch and of the usual transfers.
void commands(Gpu& gpu) {
  const Buffer staging = gpu.make_buffer(true);
  const Buffer local = gpu.make_buffer(false);
  VkCommandBuffer buffer = gpu.record([&](VkCommandBuffer commands) {
    gpu.bind(commands, gpu.make_pipeline({.name = "direct"}));
    vkCmdDispatch(commands, 3, 2, 1);
    barrier(commands);
    gpu.bind(commands, gpu.make_pipeline({.name = "based", .group_size = 32}));
    vkCmdDispatchBase(commands, 2, 0, 0, 5, 1, 1);
    vkCmdFillBuffer(commands, local.handle, 96, VK_WHOLE_SIZE, 7);
    const VkDispatchIndirectCommand groups{4, 1, 1};
    vkCmdUpdateBuffer(commands, local.handle, 0, sizeof groups, &groups);
    barrier(commands);
    gpu.bind(commands, gpu.make_pipeline({.name = "indirect"}));
    vkCmdDispatchIndirect(commands, local.handle, 0);
    const std::array<VkBufferCopy, 2> regions{{{0, 0, 12}, {96, 12, 100}}};
    vkCmdCopyBuffer(commands, local.handle, staging.handle, 2, regions.data());
    barrier(commands);
  });
  VkFence fence = gpu.make_fence();
  submit2(gpu, buffer, fence);
  check(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, UINT64_MAX));
  std::printf("copied %u %u\n", staging.words[0], staging.words[3]);
  for (const char* name : {"vkGetCalibratedTimestampsEXT", "vkResetQueryPoolEXT", "vkNobody"}) {
    std::printf("%s %d\n", name, vkGetDeviceProcAddr(gpu.device, name) != nullptr ? 1 : 0);
  }
}

/// The nth pipeline is dispatched n times.
void names(Gpu& gpu) {
  const std::array<PipelineOptions, 9> pipelines{
      {{.code = code_with_entry_point_scale(), .name = "blur", .entry_point = "scale"},
       {.name = "blur", .increment = 2},
       {.module_name = "sharpen"},
       {.code = code_with_entry_point_scale(), .entry_point = "scale"},
       {.code = code_with_file_name()},
       {.code = code_with_function_names(), .name = "main"},
       {},
       {.increment = 2},
       {.group_size = 16}}};
  std::uint32_t count = 0;
  for (const PipelineOptions& pipeline : pipelines) {
    gpu.run(gpu.record(dispatches_of(gpu, gpu.make_pipeline(pipeline), ++count)));
  }
}

/// again 10, long 150, after_reset 2, freed 3, and nothing of `never`.
void reuse(Gpu& gpu) {
  VkCommandBuffer buffer = gpu.record(dispatches_of(gpu, gpu.make_pipeline({.name = "again"}), 2));
  for (int run = 0; run < 5; ++run) {
    gpu.run(buffer);
  }
  fill(buffer, dispatches_of(gpu, gpu.make_pipeline({.name = "never"})));
  check(vkResetCommandBuffer(buffer, 0));
  fill(buffer, dispatches_of(gpu, gpu.make_pipeline({.name = "long"}), 150));
  gpu.run(buffer);
  check(vkResetCommandPool(gpu.device, gpu.pool, 0));
  fill(buffer, dispatches_of(gpu, gpu.make_pipeline({.name = "after_reset"}), 2));
  gpu.run(buffer);
  VkPipeline freed = gpu.make_pipeline({.name = "freed"});
  for (int run = 0; run < 3; ++run) {
    vkFreeCommandBuffers(gpu.device, gpu.pool, 1, &buffer);
    buffer = gpu.record(dispatches_of(gpu, freed));
    gpu.run(buffer);
  }
}

/// One buffer is pending four times, behind a semaphore that the host signals later: twice 16.
void pending_twice(Gpu& gpu) {
  VkCommandBuffer buffer =
      gpu.record(dispatches_of(gpu, gpu.make_pipeline({.name = "twice"}), 2), simultaneous_use);
  for (std::uint64_t round = 0; round < 2; ++round) {
    gpu.submit({.buffers = {buffer, buffer}, .awaited_value = (2 * round) + 1});
    submit2(gpu, buffer, VK_NULL_HANDLE);
    gpu.submit({.buffers = {buffer}, .signalled_value = (2 * round) + 2});
    // The layer's thread takes a turn meanwhile, and must not wait for the device.
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    gpu.signal((2 * round) + 1);
    gpu.wait_for((2 * round) + 2);
  }
}

/// One buffer is pending on the first queue, and twice on the second. Then it runs alone. No real
/// driver may be given this, as the queues are of different families.
void two_queues(Gpu& gpu) {
  VkCommandBuffer buffer =
      gpu.record(dispatches_of(gpu, gpu.make_pipeline({.name = "both"})), simultaneous_use);
  gpu.submit({.buffers = {buffer}, .awaited_value = 1});
  gpu.submit({.buffers = {buffer}, .family = 1});
  gpu.submit({.buffers = {buffer}, .signalled_value = 2, .family = 1});
  gpu.signal(1);
  gpu.wait_for(2);
  gpu.run(buffer);
}

/// shared 12, single 2, outer 4.
void secondary(Gpu& gpu) {
  const auto record = [&](const char* name, std::uint32_t count, VkFlags usage) {
    VkCommandBuffer buffer = gpu.allocate_commands(gpu.pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    fill(buffer, dispatches_of(gpu, gpu.make_pipeline({.name = name}), count), usage);
    return buffer;
  };
  VkCommandBuffer shared = record("shared", 2, simultaneous_use);
  const std::array secondaries{shared, record("single", 1, 0), shared};
  VkPipeline outer = gpu.make_pipeline({.name = "outer"});
  VkCommandBuffer primary = gpu.record([&](VkCommandBuffer commands) {
    gpu.dispatch(commands, outer);
    vkCmdExecuteCommands(commands, 3, secondaries.data());
    gpu.dispatch(commands, outer);
    vkCmdExecuteCommands(commands, 1, &shared);
  });
  gpu.run(primary);
  gpu.run(primary);
}

/// Two threads share each of two devices: threaded 80.
void threads(Gpu& first) {
  Gpu second;
  std::mutex queue_mutex;
  std::vector<std::function<void()>> jobs;
  for (Gpu* gpu : {&first, &second, &first, &second}) {
    jobs.emplace_back([gpu, &queue_mutex, pipeline = gpu->make_pipeline({.name = "threaded"}),
                       buffer = gpu->allocate_commands(gpu->make_pool()),
                       fence = gpu->make_fence()] {
      for (int run = 0; run < 10; ++run) {
        fill(buffer, dispatches_of(*gpu, pipeline, 2));
        {
          const std::lock_guard guard(queue_mutex);
          gpu->submit({.buffers = {buffer}, .fence = fence});
        }
        check(vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX));
        check(vkResetFences(gpu->device, 1, &fence));
      }
    });
  }
  const std::vector<std::jthread> workers(jobs.begin(), jobs.end());
}

/// frame holds all but the last dispatch. layer is still open when its command buffer ends.
void labels(Gpu& gpu) {
  const auto begin = gpu.find<PFN_vkCmdBeginDebugUtilsLabelEXT>("vkCmdBeginDebugUtilsLabelEXT");
  const auto end = gpu.find<PFN_vkCmdEndDebugUtilsLabelEXT>("vkCmdEndDebugUtilsLabelEXT");
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT;
  const VkDebugUtilsLabelEXT frame{type, nullptr, "frame"};
  const VkDebugUtilsLabelEXT layer{type, nullptr, "layer"};
  const VkDebugUtilsLabelEXT attention{type, nullptr, "attention"};
  VkPipeline pipeline = gpu.make_pipeline({.name = "labelled"});

  gpu.find<PFN_vkQueueBeginDebugUtilsLabelEXT>("vkQueueBeginDebugUtilsLabelEXT")(gpu.queues[0],
                                                                                 &frame);
  gpu.run(gpu.record([&](VkCommandBuffer commands) {
    gpu.dispatch(commands, pipeline);
    begin(commands, &layer);
    begin(commands, &attention);
    gpu.dispatch(commands, pipeline);
    end(commands);
  }));
  gpu.run(gpu.record([&](VkCommandBuffer commands) {
    gpu.dispatch(commands, pipeline);
    end(commands);
  }));
  gpu.find<PFN_vkQueueEndDebugUtilsLabelEXT>("vkQueueEndDebugUtilsLabelEXT")(gpu.queues[0]);
  gpu.run(gpu.record(dispatches_of(gpu, pipeline)));
}

/// A render pass that spans two command buffers stands between two dispatches: beside 2.
void graphics(Gpu& gpu) {
  VkPipeline pipeline = gpu.make_pipeline({.name = "beside"});
  const auto render = [](VkCommandBuffer commands, VkFlags flags) {
    const VkRenderingInfo pass{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, flags, {{}, {8, 8}}, 1};
    vkCmdBeginRendering(commands, &pass);
    vkCmdEndRendering(commands);
  };
  gpu.submit({{gpu.record([&](VkCommandBuffer commands) {
                 gpu.dispatch(commands, pipeline);
                 render(commands, VK_RENDERING_SUSPENDING_BIT);
               }),
               gpu.record([&](VkCommandBuffer commands) {
                 render(commands, VK_RENDERING_RESUMING_BIT);
                 gpu.dispatch(commands, pipeline);
               })}});
}

/// Each family copies in turn, behind the one before it, and dispatches if it can.
void queues(Gpu& gpu) {
  VkPipeline pipeline = gpu.make_pipeline({.name = "everywhere"});
  for (std::uint32_t family = 0; family < gpu.families.size(); ++family) {
    const bool computes = (gpu.families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    VkCommandBuffer buffer = gpu.allocate_commands(gpu.make_pool(family));
    fill(buffer, [&](VkCommandBuffer commands) {
      const VkBufferCopy all{0, 0, Buffer::bytes};
      vkCmdCopyBuffer(commands, gpu.make_buffer(true).handle, gpu.make_buffer(false).handle, 1,
                      &all);
      dispatches_of(gpu, pipeline, computes ? 1 : 0)(commands);
    });
    gpu.submit({{buffer}, family, family + 1, VK_NULL_HANDLE, family});
    std::printf("family %u %s\n", family, computes ? "computes" : "copies");
  }
  gpu.wait_for(gpu.families.size());
}

/// Four dispatches with no barrier between them, and then four with barriers.
void overlap(Gpu& gpu) {
  const std::uint32_t groups = option("groups", 1);
  const std::uint32_t rounds = option("rounds", 1);
  gpu.run(gpu.record([&](VkCommandBuffer commands) {
    gpu.bind(commands, gpu.make_pipeline({.name = "together"}), rounds);
    for (int index = 0; index < 4; ++index) {
      vkCmdDispatch(commands, groups, 1, 1);
    }
    barrier(commands);
    VkPipeline in_turn = gpu.make_pipeline({.name = "in_turn"});
    for (int index = 0; index < 4; ++index) {
      gpu.dispatch(commands, in_turn, groups, rounds);
    }
  }));
}

/// Lacks a barrier, which the validation layer must notice.
void hazard(Gpu& gpu) {
  const Buffer target = gpu.make_buffer(false);
  gpu.run(gpu.record([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, target.handle, 0, VK_WHOLE_SIZE, 1);
    vkCmdFillBuffer(commands, target.handle, 0, VK_WHOLE_SIZE, 2);
  }));
}

/// Prints, for each of some dispatches, the time between the program's own stamps around it.
void own_stamps(Gpu& gpu) {
  VkPipeline pipeline = gpu.make_pipeline({.name = "stamped"});
  VkQueryPool pool = gpu.make_stamps(2);
  VkCommandBuffer buffer = gpu.record([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, pool, 0, 2);
    gpu.bind(commands, pipeline, option("rounds", 1));
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    vkCmdDispatch(commands, option("groups", 1), 1, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
    barrier(commands);
  });
  for (int run = 0; run < 9; ++run) {
    gpu.run(buffer);
    std::array<std::uint64_t, 2> stamps{};
    check(vkGetQueryPoolResults(gpu.device, pool, 0, 2, sizeof stamps, stamps.data(), 8,
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    std::printf("own %.0f\n",
                static_cast<double>(stamps[1] - stamps[0]) * gpu.properties.limits.timestampPeriod);
  }
}

void print_error_of(const std::function<void()>& misuse) {
  try {
    misuse();
  } catch (const kernlap::Error& error) {
    std::printf("error: %s\n", error.what());
  }
}

void markers(Gpu& gpu) {
  VkPipeline pipeline = gpu.make_pipeline({.name = "marked"});
  VkCommandBuffer buffer = gpu.allocate_commands(gpu.pool);
  print_error_of([&] { kernlap::vulkan::mark(buffer); });
  kernlap::Marker start;
  kernlap::Marker end;
  kernlap::vulkan::Timer timer(buffer, "pair");
  print_error_of([&] {
    fill(buffer, [&](VkCommandBuffer commands) {
      start = kernlap::vulkan::mark(commands);
      gpu.dispatch(commands, pipeline, 1000);
      end = kernlap::vulkan::mark(commands);
      timer.start();
      gpu.dispatch(commands, pipeline, 1000);
      gpu.dispatch(commands, pipeline, 2000);
      timer.stop();
    });
    print_error_of([&] { end.synchronize(); });
    gpu.submit({.buffers = {buffer}, .awaited_value = 1});
    std::printf("ready %d\n", end.ready() ? 1 : 0);
    gpu.signal(1);
    std::printf("markers %lld\n", static_cast<long long>((end - start).count()));
    std::printf("timer %lld\n", static_cast<long long>(timer.elapsed().count()));
  });
}

/// Two dispatches have ended, and three never start.
void killed(Gpu& gpu) {
  gpu.run(gpu.record(dispatches_of(gpu, gpu.make_pipeline({.name = "ended"}), 2)));
  gpu.submit({.buffers = {gpu.record(dispatches_of(gpu, gpu.make_pipeline({.name = "stuck"}), 3))},
              .awaited_value = 1});
  std::raise(SIGKILL);
}

/// Code that is cut short, code that is not SPIR-V, code without a module, and a shader object. No
/// real driver may be given this.
void unusual_shaders(Gpu& gpu) {
  const std::array<std::uint32_t, 7> garbage{0x07230203, 0, 0, 0, 0, 0xffff000f, 5};
  for (const std::span<const std::uint32_t> code : {stripped_code().first(19), {garbage}}) {
    gpu.run(gpu.record(dispatches_of(gpu, gpu.make_pipeline({.code = code}))));
  }
  const std::span<const std::uint32_t> code = code_with_entry_point_scale();
  const VkShaderModuleCreateInfo in_chain{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                          code.size_bytes(), code.data()};
  const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  const VkComputePipelineCreateInfo pipeline_info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &in_chain, 0, stage,
                VK_NULL_HANDLE, "scale"}};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(
      vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &pipeline_info, nullptr, &pipeline));
  gpu.run(gpu.record(dispatches_of(gpu, gpu.keep(pipeline, vkDestroyPipeline), 2)));

  const VkShaderCreateInfoEXT shader_info{.stage = stage,
                                          .codeSize = code_with_file_name().size_bytes(),
                                          .pCode = code_with_file_name().data(),
                                          .pName = "main"};
  const auto create = vkGetDeviceProcAddr(gpu.device, "vkCreateShadersEXT");
  const auto bind = vkGetDeviceProcAddr(gpu.device, "vkCmdBindShadersEXT");
  VkShaderEXT shader = VK_NULL_HANDLE;
  check(reinterpret_cast<PFN_vkCreateShadersEXT>(create)(gpu.device, 1, &shader_info, nullptr,
                                                         &shader));
  gpu.run(gpu.record([&](VkCommandBuffer commands) {
    reinterpret_cast<PFN_vkCmdBindShadersEXT>(bind)(commands, 1, &stage, &shader);
    vkCmdDispatch(commands, 1, 1, 1);
  }));
}

/// Records, submits and waits in a loop, and prints the nanoseconds for each dispatch. With
/// `by_hand` it writes and reads two stamps around each.
void loop(Gpu& gpu) {
  const std::uint32_t submits = option("submits", 10);
  const std::uint32_t dispatches = option("dispatches", 100);
  const bool is_by_hand = option("by_hand") != 0;
  VkPipeline pipeline = gpu.make_pipeline({.name = "looped"});
  VkQueryPool pool = is_by_hand ? gpu.make_stamps(2 * dispatches) : VK_NULL_HANDLE;
  std::vector<std::uint64_t> stamps(2 * dispatches);
  const Recorder recorder = [&](VkCommandBuffer commands) {
    if (is_by_hand) {
      vkCmdResetQueryPool(commands, pool, 0, 2 * dispatches);
    }
    for (std::uint32_t index = 0; index < dispatches; ++index) {
      gpu.bind(commands, pipeline);
      if (is_by_hand) {
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 2 * index);
      }
      vkCmdDispatch(commands, 1, 1, 1);
      if (is_by_hand) {
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, (2 * index) + 1);
      }
      barrier(commands);
    }
  };
  VkCommandBuffer buffer = gpu.allocate_commands(gpu.pool);
  const VkFlags usage = option("simultaneous") != 0 ? simultaneous_use : 0;
  const auto began = std::chrono::steady_clock::now();
  for (std::uint32_t run = 0; run < submits; ++run) {
    fill(buffer, recorder, usage);
    gpu.run(buffer);
    if (is_by_hand) {
      check(vkGetQueryPoolResults(gpu.device, pool, 0, 2 * dispatches, 8 * stamps.size(),
                                  stamps.data(), 8,
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    }
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - began;
  std::printf("each %.1f\n", time.count() / submits / dispatches);
}

}  // namespace

std::uint32_t option(const std::string& name, std::uint32_t otherwise) {
  return options.contains(name) ? options.at(name) : otherwise;
}

}  // namespace vulkan_tests

int main(int count, char** arguments) {
  using namespace vulkan_tests;
  const std::map<std::string, void (*)(Gpu&)> scenarios{{"commands", commands},
                                                        {"names", names},
                                                        {"reuse", reuse},
                                                        {"pending_twice", pending_twice},
                                                        {"two_queues", two_queues},
                                                        {"secondary", secondary},
                                                        {"threads", threads},
                                                        {"labels", labels},
                                                        {"graphics", graphics},
                                                        {"queues", queues},
                                                        {"overlap", overlap},
                                                        {"hazard", hazard},
                                                        {"own_stamps", own_stamps},
                                                        {"markers", markers},
                                                        {"killed", killed},
                                                        {"unusual_shaders", unusual_shaders},
                                                        {"loop", loop}};
  for (int index = 2; index < count; ++index) {
    const std::string argument = arguments[index];
    const std::size_t equals = argument.find('=');
    options[argument.substr(0, equals)] =
        static_cast<std::uint32_t>(std::stoul(argument.substr(equals + 1)));
  }
  if (option("capture") != 0) {
    kernlap::capture_kernels();
  }
  const auto scenario = scenarios.at(count > 1 ? arguments[1] : "commands");
  Gpu gpu;
  scenario(gpu);
}
