// Sets the arguments of a kernel that `kernlap bench` runs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/opencl/loader.hpp"

namespace kernlap::opencl {

/// They live as long as the kernel is used.
using KernelBuffers = std::vector<std::shared_ptr<_cl_mem>>;

/// Sets every argument from the words of --arg. Buffers have an element for each work-item unless
/// they say otherwise. Throws an Error that lists the kernel's real ones.
KernelBuffers set_kernel_arguments(cl_context context, cl_kernel kernel,
                                   const std::vector<std::string>& words,
                                   std::uint64_t global_items, std::uint64_t local_items);

}  // namespace kernlap::opencl
