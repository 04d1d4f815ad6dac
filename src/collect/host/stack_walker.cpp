#include "collect/host/stack_walker.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "collect/host/machine_code.hpp"
#include "record/definitions.hpp"

namespace kernlap::collect {
namespace {

constexpr std::uint64_t slot_bytes = sizeof(std::uint64_t);

/// Gives a word of the stack, or 0.
using LoadWord = std::function<std::uint64_t(std::uint64_t)>;

LoadWord from_memory(SampledProcess& process) {
  return [&process](std::uint64_t address) { return process.memory.load<std::uint64_t>(address); };
}

struct WalkedFrame {
  SampledProcess::Code code;
  std::uint64_t address = 0;   ///< in the process
  std::uint64_t function = 0;  ///< likewise
  std::uint64_t stack_pointer = 0;

  bool operator==(const WalkedFrame& other) const { return address == other.address; }
};

struct Walk {
  std::vector<WalkedFrame> frames;
  bool is_whole = false;  ///< it ends at the start of the thread
};

/// Finds the frame pointer of a function that has one, which lies just below its return address. 0
/// if it cannot be told. Locals may hold stale return addresses, so the search starts above them.
std::uint64_t recover_frame_pointer(SampledProcess& process, const WalkedFrame& frame,
                                    const LoadWord& load) {
  constexpr std::uint64_t most_pushed = 8;
  constexpr std::uint64_t most_searched = 2048;
  const std::uint64_t first =
      frame.stack_pointer +
      bytes_of_locals(frame.code.module->elf->image(), frame.function - frame.code.bias);
  for (std::uint64_t index = 0; index < most_searched; ++index) {
    const std::uint64_t pointer = first + (index * slot_bytes);
    const std::optional<std::uint64_t> callee = callee_before(process, load(pointer + slot_bytes));
    // Farther off than pushed registers explain, only a call of this very function is believed.
    if (callee && (*callee == frame.function || index <= most_pushed)) {
      return pointer;
    }
  }
  return 0;
}

/// Whether a walk starts from true registers, or from a word that may be a return address.
enum class Start { exact, guess };

Walk walk_from(SampledProcess& process, base::Registers registers, Start start,
               const LoadWord& load) {
  Walk walk;
  while (walk.frames.size() < record::max_frames_of_a_language) {
    const bool is_exact = start == Start::exact && walk.frames.empty();
    WalkedFrame frame{.address = registers.program_counter - (is_exact ? 0 : 1),
                      .stack_pointer = registers.stack_pointer};
    frame.code = start == Start::guess ? process.known_code_at(frame.address)
                                       : process.code_at(frame.address);
    if (!frame.code.is_readable()) {
      walk.frames.push_back(frame);
      break;
    }
    const base::UnwindEntry entry =
        frame.code.module->unwind_entry(frame.address - frame.code.bias);
    frame.function = frame.code.bias + entry.function;
    walk.frames.push_back(frame);
    if (entry.rule.base == base::FrameRule::Base::frame_pointer && registers.frame_pointer == 0) {
      registers.frame_pointer = recover_frame_pointer(process, frame, load);
    }
    if (!base::step_to_caller(entry.rule, registers, load)) {
      walk.is_whole = entry.rule.base == base::FrameRule::Base::outermost;
      break;
    }
  }
  return walk;
}

NativeStack to_native_stack(const std::vector<WalkedFrame>& frames) {
  NativeStack stack{.frames_inside_python = frames.size()};
  for (const WalkedFrame& frame : frames) {
    const SampledModule* module = frame.code.module;
    if (module == nullptr) {
      stack.frames.emplace_back();
      continue;
    }
    if (module->python) {
      stack.frames_inside_python = std::min(stack.frames_inside_python, stack.frames.size());
    }
    const std::uint64_t address = frame.address - frame.code.bias;
    stack.frames.push_back({&module->file, address, address});
  }
  return stack;
}

/// The frames of the chain whose innermost return address is stored at `slot`. It is empty unless
/// each is the function that its caller calls, and the chain ends in a call of the C library. The
/// sound outer part of a stale chain does not count, as it may have got a stale frame pointer. The
/// search finds that part from its own slot.
std::vector<WalkedFrame> chain_from(SampledProcess& process, std::uint64_t slot) {
  const LoadWord load = from_memory(process);
  Walk walk = walk_from(process, {load(slot), slot + slot_bytes}, Start::guess, load);
  std::vector<WalkedFrame>& frames = walk.frames;
  // Every thread starts with two frames in the C library and its start-up code.
  constexpr std::size_t fewest_frames = 4;
  if (!walk.is_whole || frames.size() < fewest_frames) {
    return {};
  }
  for (std::size_t caller = 1; caller < frames.size(); ++caller) {
    const std::optional<std::uint64_t> callee = callee_before(process, frames[caller].address + 1);
    if (!callee || (*callee != unknown_callee && *callee != frames[caller - 1].function)) {
      return {};
    }
  }
  const std::optional<std::uint64_t> callee = callee_before(process, frames.front().address + 1);
  const SampledModule* called = callee ? process.known_code_at(*callee).module : nullptr;
  const bool ends_in_c_library =
      frames.front().code.module->is_c_library || (called != nullptr && called->is_c_library);
  return ends_in_c_library ? std::move(frames) : std::vector<WalkedFrame>();
}

}  // namespace

NativeStack walk_snapshot(SampledProcess& process, const CpuTimer::Snapshot& snapshot) {
  bool may_read_live_stack = false;
  const auto load = [&](std::uint64_t address) -> std::uint64_t {
    const std::uint64_t offset = address - snapshot.registers.stack_pointer;
    std::uint64_t word = 0;
    if (offset < snapshot.stack.size() && offset + sizeof word <= snapshot.stack.size()) {
      std::memcpy(&word, &snapshot.stack[offset], sizeof word);
      return word;
    }
    return may_read_live_stack ? process.memory.load<std::uint64_t>(address) : 0;
  };
  Walk walk = walk_from(process, snapshot.registers, Start::exact, load);
  // A deep stack outgrows the copy. Its outer part is read from the thread itself, if that has not
  // left the outermost frames of the copy yet.
  constexpr std::size_t compared_frames = 3;
  const auto is_still_there = [&](const WalkedFrame& frame) {
    return process.memory.load<std::uint64_t>(frame.stack_pointer - slot_bytes) ==
           frame.address + 1;
  };
  if (!walk.is_whole && walk.frames.size() > compared_frames &&
      std::ranges::all_of(std::span(walk.frames).last(compared_frames), is_still_there)) {
    may_read_live_stack = true;
    walk = walk_from(process, snapshot.registers, Start::exact, load);
  }
  NativeStack stack = to_native_stack(walk.frames);
  if (const WalkedFrame& innermost = walk.frames.front();
      innermost.function > innermost.code.bias) {
    stack.frames.front().shown_address = innermost.function - innermost.code.bias;
  }
  return stack;
}

NativeStack walk_blocked(SampledProcess& process, std::uint64_t program_counter,
                         std::uint64_t stack_pointer) {
  return to_native_stack(
      walk_from(process, {program_counter, stack_pointer}, Start::exact, from_memory(process))
          .frames);
}

NativeStack search_for_system_call(SampledProcess& process, std::uint64_t earlier_stack_pointer) {
  // The thread may have returned from far deeper calls since, so the search goes on to the top.
  constexpr std::uint64_t reach_below_bytes = 16 << 10;
  constexpr std::uint64_t reach_above_bytes = 256 << 10;
  const std::uint64_t earlier = earlier_stack_pointer / slot_bytes * slot_bytes;
  std::vector<WalkedFrame> found;
  for (std::uint64_t slot = earlier - reach_below_bytes; slot < earlier + reach_above_bytes;
       slot += slot_bytes) {
    std::uint64_t word = 0;
    if (!process.memory.read(slot, &word, sizeof word) && slot > earlier) {
      break;
    }
    if (word == 0 || !callee_before(process, word)) {
      continue;
    }
    std::vector<WalkedFrame> chain = chain_from(process, slot);
    const auto [in_found, in_chain] =
        std::mismatch(found.rbegin(), found.rend(), chain.rbegin(), chain.rend());
    if (found.empty()) {
      found = std::move(chain);
    } else if (in_found != found.rend() && in_chain != chain.rend()) {
      found.erase(found.begin(), in_found.base());
    }
  }
  return to_native_stack(found);
}

}  // namespace kernlap::collect
