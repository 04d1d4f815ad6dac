// Takes the stack of the calling thread, as the addresses of its native frames and the lines of its
// Python frames. The collector names the addresses.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/stacks/python_frames.hpp"
#include "base/stacks/unwind_table.hpp"
#include "record/definitions.hpp"
#include "record/loaded_modules.hpp"
#include "record/python_interpreter.hpp"
#include "record/stack_schedule.hpp"

namespace kernlap::record {

/// Each thread has its own. For frames that it has seen before, it takes no lock and does not call
/// the system.
class StackTaker {
 public:
  StackTaker();

  /// Returns the id of the stack's definition, or 0 if there is none to be had.
  Id take();

  StackSchedule schedule;

 private:
  struct CachedRule {
    std::uint64_t address = 0;
    const LoadedModule* module = nullptr;
    base::FrameRule rule;
  };
  struct CachedPythonFrame {
    std::uint64_t fingerprint = 0;
    StackFrame frame;
  };

  /// Stops at the first frame of the module that holds `interpreter`, unless that is 0.
  void add_native_frames(base::Registers registers, std::uint64_t interpreter, auto load);
  void add_python_frames(const PythonInterpreter& python,
                         std::span<const base::PythonPosition> positions);

  std::uint64_t stack_begin_ = 0;
  std::uint64_t stack_end_ = 0;
  std::size_t frame_count_ = 0;
  std::array<StackFrame, 2 * max_frames_of_a_language> frames_;
  std::array<base::PythonPosition, max_frames_of_a_language> python_positions_;
  std::array<CachedRule, 512> rules_;
  std::array<CachedPythonFrame, 512> python_frames_;
};

}  // namespace kernlap::record
