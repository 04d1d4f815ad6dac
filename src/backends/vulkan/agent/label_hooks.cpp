// Turns debug labels into zones. One on a queue is a zone of the calling thread at once. One in a
// command buffer is only noted here, and becomes a zone whenever the buffer is submitted.
#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {
namespace {

record::Id define_label_text(const char* text) {
  return record::define_label(text != nullptr && *text != '\0' ? text : "(unnamed)");
}

void add_label_edge(VkCommandBuffer handle, record::Id name) {
  if (CommandBuffer* buffer = find_open_buffer(handle)) {
    Recording& recording = *buffer->recording;
    capture::without_throwing(
        [&] { recording.labels.push_back({recording.commands.size(), name}); });
  }
}

/// The layers below may lack a function for debugging, which the loader offers all the same.
template <auto Function>
void pass_label_on(auto handle, auto... arguments) {
  if (const auto next = device_of(handle).next.*Function) {
    next(handle, arguments...);
  }
}

}  // namespace

void install_label_hooks(Functions& hooks) {
  hooks.CmdBeginDebugUtilsLabelEXT = [](VkCommandBuffer handle, const VkDebugUtilsLabelEXT* label) {
    add_label_edge(handle, define_label_text(label->pLabelName));
    pass_label_on<&Functions::CmdBeginDebugUtilsLabelEXT>(handle, label);
  };
  hooks.CmdEndDebugUtilsLabelEXT = [](VkCommandBuffer handle) {
    add_label_edge(handle, 0);
    pass_label_on<&Functions::CmdEndDebugUtilsLabelEXT>(handle);
  };
  hooks.CmdDebugMarkerBeginEXT = [](VkCommandBuffer handle, auto marker) {
    add_label_edge(handle, define_label_text(marker->pMarkerName));
    pass_label_on<&Functions::CmdDebugMarkerBeginEXT>(handle, marker);
  };
  hooks.CmdDebugMarkerEndEXT = [](VkCommandBuffer handle) {
    add_label_edge(handle, 0);
    pass_label_on<&Functions::CmdDebugMarkerEndEXT>(handle);
  };

  hooks.QueueBeginDebugUtilsLabelEXT = [](VkQueue handle, const VkDebugUtilsLabelEXT* label) {
    if (Queue* queue = find_queue(handle)) {
      capture::without_throwing([&] {
        std::uint32_t& token = queue->zones.emplace_back(record::no_zone);
        if (record::is_recording()) {
          token =
              record::begin_zone(define_label_text(label->pLabelName), record::ZoneStyle::pushed);
        }
      });
    }
    pass_label_on<&Functions::QueueBeginDebugUtilsLabelEXT>(handle, label);
  };
  hooks.QueueEndDebugUtilsLabelEXT = [](VkQueue handle) {
    pass_label_on<&Functions::QueueEndDebugUtilsLabelEXT>(handle);
    Queue* queue = find_queue(handle);
    if (queue == nullptr || queue->zones.empty()) {
      return;
    }
    if (queue->zones.back() != record::no_zone && record::is_recording()) {
      record::end_zone(queue->zones.back());
    }
    queue->zones.pop_back();
  };
  hooks.QueueInsertDebugUtilsLabelEXT = [](VkQueue handle, const VkDebugUtilsLabelEXT* label) {
    if (record::is_recording()) {
      record::write_instant(define_label_text(label->pLabelName));
    }
    pass_label_on<&Functions::QueueInsertDebugUtilsLabelEXT>(handle, label);
  };
}

}  // namespace kernlap::vulkan_agent
