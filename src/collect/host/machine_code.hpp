// Reads just enough of x86-64 code to walk a stack for which the kernel withholds registers. On
// other processors it finds nothing.
#pragma once

#include <cstdint>
#include <optional>

#include "collect/host/sampled_process.hpp"

namespace kernlap::collect {

/// Stands for the target of a call through a register.
inline constexpr std::uint64_t unknown_callee = 0;

/// The function that the instruction before an address calls, past any stub of the linker's.
/// Nothing if that is no call, so that the address is no return address.
std::optional<std::uint64_t> callee_before(SampledProcess& process, std::uint64_t address);

/// The room that a function's first instructions make on the stack, apart from what they push.
std::uint64_t bytes_of_locals(const base::ModuleImage& image, std::uint64_t function);

}  // namespace kernlap::collect
