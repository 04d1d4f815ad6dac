// Writes what one submit asked for: a call for each command, inside the zones of its labels.
//
// Each command gets a call of its own, so that it is counted even if the program is killed before
// it ends. The first stands for the submit's time on the host, and the others share it.
#pragma once

#include <vector>

#include "backends/vulkan/agent/device.hpp"

namespace kernlap::vulkan_agent {

/// Takes `count` ids that follow one another, for commands or for waits. Returns the first.
inline record::CallId take_call_ids(std::size_t count) {
  static constinit std::atomic<record::CallId> next_id = 1;
  return next_id.fetch_add(count, std::memory_order_relaxed);
}

class SubmitWriter {
 public:
  SubmitWriter(Queue& queue, SubmitFunction function, record::Ticks begin, record::Ticks end,
               bool was_refused);
  SubmitWriter(const SubmitWriter&) = delete;
  SubmitWriter& operator=(const SubmitWriter&) = delete;
  ~SubmitWriter();

  /// Returns the id of the first command's call, or 0 if there is none or nothing is recording.
  record::CallId write(const Recording& recording);
  [[nodiscard]] bool has_written_a_call() const { return has_written_a_call_; }

 private:
  void write_commands(std::span<const Command> commands, record::CallId first_id);
  void open_zones();
  void follow(const LabelEdge& edge);
  void warn_about(const Recording& recording);

  Queue& queue_;
  SubmitFunction function_;
  record::Ticks begin_;
  record::Ticks end_;
  bool was_refused_;
  bool is_recording_ = record::is_recording();
  bool has_written_a_call_ = false;
  /// The tokens of the zones that stand for the first of Queue::open_labels.
  std::vector<std::uint32_t> zones_;
};

}  // namespace kernlap::vulkan_agent
