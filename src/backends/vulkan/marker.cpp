// Markers and timers in Vulkan command buffers. The layer writes and reads their stamps.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "backends/agent_files.hpp"
#include "backends/loaded_modules.hpp"
#include "backends/vulkan/marker_interface.hpp"
#include "backends/vulkan/names.hpp"
#include "base/library.hpp"
#include "kernlap/error.hpp"
#include "kernlap/vulkan.hpp"
#include "library/event.hpp"

namespace kernlap::vulkan {
namespace {

const MarkerInterface& find_layer() {
  for (const std::string& path : backends::loaded_modules()) {
    const MarkerInterface* (*markers)() = nullptr;
    if (path.ends_with(backends::AgentFiles::file_name(backend_name)) &&
        base::Library::loaded(path).find(marker_interface_symbol, markers)) {
      return *markers();
    }
  }
  throw Error(
      "Vulkan markers need kernlap's layer, which exists only on Linux: call "
      "kernlap::capture_kernels() before vkCreateInstance, or use `kernlap run`");
}

const MarkerInterface& layer() {
  static const MarkerInterface& found = find_layer();
  return found;
}

class VulkanEvent final : public detail::Event {
 public:
  explicit VulkanEvent(CommandBuffer commands) {
    if (commands == nullptr) {
      throw Error("the Vulkan command buffer is null");
    }
    const char* cause = nullptr;
    state_ = layer().place(commands, &cause);
    if (state_ == nullptr) {
      throw Error(fmt::format("cannot place a marker in this Vulkan command buffer: {}", cause));
    }
  }
  VulkanEvent(const VulkanEvent&) = delete;
  VulkanEvent& operator=(const VulkanEvent&) = delete;
  ~VulkanEvent() override { layer().release(state_); }

  void synchronize() const override {
    // The library has none of the program's fences, so it asks, less and less often.
    constexpr std::chrono::microseconds longest_pause(500);
    for (std::chrono::microseconds pause(10); !ready();
         pause = std::min(2 * pause, longest_pause)) {
      if (state_->progress == Progress::recorded) {
        throw Error("this Vulkan marker cannot be reached: submit its command buffer first");
      }
      std::this_thread::sleep_for(pause);
    }
  }

  [[nodiscard]] bool ready() const override {
    const Progress now = progress();
    if (now == Progress::lost) {
      throw Error(fmt::format("the stamp of this marker on {} was lost", place()));
    }
    return now == Progress::reached;
  }

  [[nodiscard]] std::string place() const override {
    return fmt::format("Vulkan device {}", state_->device_name);
  }

  [[nodiscard]] Duration since(const Event& start) const override {
    start.synchronize();
    synchronize();
    return time_since(static_cast<const VulkanEvent&>(start));
  }

  [[nodiscard]] std::optional<Duration> since_if_reached(const Event& start) const override {
    const auto& first = static_cast<const VulkanEvent&>(start);
    if (first.progress() != Progress::reached || progress() != Progress::reached) {
      return std::nullopt;
    }
    return time_since(first);
  }

 private:
  using Progress = MarkerState::Progress;

  [[nodiscard]] Progress progress() const {
    if (state_->progress == Progress::submitted) {
      layer().update();
    }
    return state_->progress;
  }

  [[nodiscard]] Duration time_since(const VulkanEvent& start) const {
    return Duration(static_cast<std::int64_t>(state_->device_ns - start.state_->device_ns));
  }

  [[nodiscard]] bool shares_clock_with(const Event& start) const override {
    return state_->device_number == static_cast<const VulkanEvent&>(start).state_->device_number;
  }

  const MarkerState* state_ = nullptr;
};

}  // namespace

Marker mark(CommandBuffer commands) {
  return Marker(std::make_shared<VulkanEvent>(commands));
}

Timer::Timer(CommandBuffer commands, std::string label)
    : kernlap::Timer([commands] { return mark(commands); }, std::move(label)) {}

}  // namespace kernlap::vulkan
