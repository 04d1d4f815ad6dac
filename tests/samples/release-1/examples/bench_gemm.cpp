// A sweep of CLBlast's GEMM. Where a call launches several kernels, each gets a row.
#include <clblast_c.h>

#include <kernlap/bench.hpp>
#include <memory>

namespace {

void gemm(kernlap::bench::State& state) {
  const auto n = static_cast<std::size_t>(state.integer("n"));
  std::vector<float> host(n * n, 1);
  const std::size_t bytes = host.size() * sizeof(float);
  const auto matrix = [&] {
    return std::shared_ptr<_cl_mem>(
        clCreateBuffer(state.opencl_context(), CL_MEM_COPY_HOST_PTR, bytes, host.data(), nullptr),
        clReleaseMemObject);
  };
  const auto a = matrix();
  const auto c = matrix();
  cl_command_queue queue = state.opencl_queue();

  state.set_flops(2.0 * static_cast<double>(n * n * n));
  state.check([&] {
    clEnqueueReadBuffer(queue, c.get(), CL_TRUE, 0, bytes, host.data(), 0, nullptr, nullptr);
    return host.back() == static_cast<float>(n);
  });
  state.measure([&] {
    CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, a.get(),
                 0, n, a.get(), 0, n, 0, c.get(), 0, n, &queue, nullptr);
  });
}

KERNLAP_BENCHMARK(gemm).on(kernlap::bench::Backend::opencl).integers("n", {64, 128, 256, 1000});

}  // namespace

KERNLAP_BENCHMARK_MAIN()
