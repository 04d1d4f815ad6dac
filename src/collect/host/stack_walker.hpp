// Walks the native stack of a thread of another process.
#pragma once

#include <cstdint>

#include "collect/host/cpu_timer.hpp"
#include "collect/host/sampled_process.hpp"

namespace kernlap::collect {

struct NativeStack {
  SampledStack frames;
  /// How many frames lie inside the innermost frame of a Python interpreter; all if there is none.
  std::size_t frames_inside_python = 0;
};

/// For a thread that was running, from the kernel's copy of its stack.
NativeStack walk_snapshot(SampledProcess& process, const CpuTimer::Snapshot& snapshot);

/// For a thread that is blocked. The kernel tells only these two of its registers.
NativeStack walk_blocked(SampledProcess& process, std::uint64_t program_counter,
                         std::uint64_t stack_pointer);

/// For a thread that is busy in a system call, of which the kernel tells no register at all. Its
/// stack stands still meanwhile, so this searches near an earlier stack pointer for a chain of
/// calls that leads from the start of the thread into the C library. Where more than one chain is
/// whole, it gives only the frames that they share.
NativeStack search_for_system_call(SampledProcess& process, std::uint64_t earlier_stack_pointer);

}  // namespace kernlap::collect
