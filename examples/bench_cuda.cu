// A CUDA benchmark, hot and with a flushed cache. Without a GPU it says why it is skipped.
#include <kernlap/bench.hpp>

namespace {

__global__ void scale(float* data, long count) {
  const long at = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
  if (at < count) {
    data[at] *= 1.0001F;
  }
}

void scaling(kernlap::bench::State& state) {
  const long count = state.integer("n");
  const auto block = static_cast<unsigned>(state.integer("block"));
  float* data = nullptr;
  if (cudaMalloc(&data, count * sizeof(float)) != cudaSuccess) {
    state.skip("not enough memory");
    return;
  }
  state.set_bytes(2.0 * count * sizeof(float));
  state.check([] { return cudaGetLastError() == cudaSuccess; });
  state.measure([&] { scale<<<(count + block - 1) / block, block>>>(data, count); });
  cudaFree(data);
}

using kernlap::bench::Backend;
KERNLAP_BENCHMARK(scaling)
    .on(Backend::cuda)
    .powers_of_two("n", 16, 24, 4)
    .integers("block", {128, 512});
const auto cold = kernlap::bench::add("scaling_cold", scaling)
                      .on(Backend::cuda)
                      .cold()
                      .integers("n", {1 << 20})
                      .integers("block", {128});

}  // namespace

KERNLAP_BENCHMARK_MAIN()
