// Lets a program play the kernels of a real trace through the stand-in, each with the name, the
// sizes and the stamps that a real CUPTI once gave it. tests/end_to_end/replay_program.py does
// that.
#include <span>

#include "scripted_cuda.hpp"

/// Every number has 64 bits, so that a caller needs no rules of padding.
struct ReplayedKernel {
  const char* name;  ///< must live as long as the process
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint64_t device;
  std::uint64_t stream;
  std::uint64_t registers;
  std::uint64_t shared_bytes;
  std::uint64_t grid[3];
  std::uint64_t block[3];
};

/// Makes one call that owns these kernels: a launch for one, and a graph's for several. Their
/// stamps are on the wall clock, and must lie in the future.
extern "C" void scripted_replay(const ReplayedKernel* kernels, std::size_t count) {
  const bool is_graph = count > 1;
  const auto add_records = [&](std::uint32_t correlation) {
    const auto narrow = [](std::uint64_t number) { return static_cast<std::int32_t>(number); };
    std::uint64_t node = 0;
    for (const ReplayedKernel& kernel : std::span(kernels, count)) {
      const CUpti_ActivityKernel10 record{
          .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          .registersPerThread = static_cast<std::uint16_t>(kernel.registers),
          .start = kernel.start_ns,
          .end = kernel.end_ns,
          .deviceId = static_cast<std::uint32_t>(kernel.device),
          .contextId = static_cast<std::uint32_t>(kernel.device + 1),
          .streamId = static_cast<std::uint32_t>(kernel.stream),
          .gridX = narrow(kernel.grid[0]),
          .gridY = narrow(kernel.grid[1]),
          .gridZ = narrow(kernel.grid[2]),
          .blockX = narrow(kernel.block[0]),
          .blockY = narrow(kernel.block[1]),
          .blockZ = narrow(kernel.block[2]),
          .dynamicSharedMemory = narrow(kernel.shared_bytes),
          .correlationId = correlation,
          .name = kernel.name,
          .graphNodeId = is_graph ? ++node : 0};
      scripted_cuda::add_record(&record, kernel.end_ns);
    }
    return CUDA_SUCCESS;
  };
  if (is_graph) {
    const cuGraphLaunch_params parameters{};
    scripted_cuda::api_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &parameters, nullptr,
                            add_records);
  } else {
    const cuLaunchKernel_params parameters{};
    scripted_cuda::api_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, kernels->name,
                            add_records);
  }
}
