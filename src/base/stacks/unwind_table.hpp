// Finds a function's caller through the unwind table (.eh_frame) of its module.
//
// The usual unwinders trust that table: a broken one makes them abort or read a wild address, and
// libunwind opens a pipe in the program to guard against that. This one reads only inside the
// module and through its caller's function, and gives a rule that is small enough to be cached.
#pragma once

#include <cstdint>

#include "base/stacks/module_image.hpp"

namespace kernlap::base {

/// All that it takes to walk a stack.
struct Registers {
  std::uint64_t program_counter = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t frame_pointer = 0;  ///< 0 if it is unknown
  std::uint64_t link = 0;           ///< Arm's register for the return address; 0 if it is unknown
};

/// How to find the caller at one instruction. The frame's address (DWARF's CFA) is the stack
/// pointer that the caller had before the call.
struct FrameRule {
  enum class Base : std::uint8_t {
    unknown,
    outermost,  ///< the frame has no caller
    stack_pointer,
    frame_pointer,
    /// The frame's address is stored near the frame pointer, as where GCC realigns the stack.
    stored_by_frame_pointer,
  };
  enum class Saved : std::uint8_t { in_register, by_frame_address, at_frame_pointer, lost };

  Base base = Base::unknown;
  Saved return_address = Saved::in_register;
  Saved frame_pointer = Saved::in_register;
  std::int32_t base_offset = 0;
  std::int32_t return_address_offset = 0;
  std::int32_t frame_pointer_offset = 0;
};

struct UnwindEntry {
  FrameRule rule;
  std::uint64_t function = 0;  ///< the address at which the function begins; 0 if it is unknown
};

/// For a return address, pass the address before it, which lies in the call.
UnwindEntry find_unwind_entry(const ModuleImage& image, std::uint64_t address);

/// Turns a frame's registers into its caller's. `load(address)` gives a word of the stack, or 0 if
/// there is none. False if there is no caller to be found. The stack pointer never falls.
[[gnu::always_inline]] inline bool step_to_caller(const FrameRule& rule, Registers& registers,
                                                  const auto& load) {
  using Base = FrameRule::Base;
  using Saved = FrameRule::Saved;
  std::uint64_t frame = registers.stack_pointer + rule.base_offset;
  if (rule.base != Base::stack_pointer) {
    if (rule.base == Base::unknown || rule.base == Base::outermost ||
        registers.frame_pointer == 0) {
      return false;
    }
    frame = registers.frame_pointer + rule.base_offset;
    frame = rule.base == Base::stored_by_frame_pointer ? load(frame) : frame;
  }
  const std::uint64_t return_address = rule.return_address == Saved::by_frame_address
                                           ? load(frame + rule.return_address_offset)
                                           : registers.link;
  if (return_address == 0 || frame < registers.stack_pointer) {
    return false;
  }
  if (rule.frame_pointer == Saved::by_frame_address) {
    // After an epilogue has restored the register, the table may still name its old place.
    const std::uint64_t place = frame + rule.frame_pointer_offset;
    registers.frame_pointer =
        place >= registers.stack_pointer ? load(place) : registers.frame_pointer;
  } else if (rule.frame_pointer != Saved::in_register) {
    registers.frame_pointer =
        rule.frame_pointer == Saved::at_frame_pointer ? load(registers.frame_pointer) : 0;
  }
  // Arm may keep a signature in the high bits of a return address.
  constexpr std::uint64_t address_bits = (std::uint64_t{1} << 48) - 1;
  registers.program_counter = return_address & address_bits;
  registers.stack_pointer = frame;
  registers.link = 0;
  return true;
}

}  // namespace kernlap::base
