// Functions that take the place of an OpenCL library's own, and send its calls through the layer.
#pragma once

#include <cstddef>
#include <optional>

#include "backends/elf_image.hpp"
#include "backends/opencl/agent/functions.hpp"

namespace kernlap::opencl_preload {

using backends::ElfImage;
using backends::find_image;

/// The position of a function in cl_icd_dispatch, if the layer replaces that function.
std::optional<std::size_t> hooked_entry(const char* name);

/// The stand-in for the function at `entry` of `real`. Null if a process has more OpenCL libraries
/// than there are sets of stand-ins. The caller keeps threads apart.
void* stand_in(const cl_icd_dispatch& real, bool is_icd_loader, std::size_t entry);

/// Whether `image` holds the function at `entry` that some stand-in leads to.
bool is_real_function_in(std::size_t entry, const ElfImage& image);

/// The C library's dlsym.
using Lookup = void* (*)(void*, const char*) noexcept;
Lookup real_dlsym();

}  // namespace kernlap::opencl_preload
