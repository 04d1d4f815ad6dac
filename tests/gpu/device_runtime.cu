// device.hpp, with CUDA's runtime API.
#include <cstdio>
#include <cstdlib>

#include "device.hpp"

/// Spins on the device's own nanosecond clock.
__global__ void spin(unsigned long long ns) {
  unsigned long long began = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(began));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - began < ns);
}

namespace device {

State start() {
  const cudaError_t result = cudaFree(nullptr);
  if (result == cudaSuccess) {
    return State::ready;
  }
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  return result == cudaErrorNoDevice || driver_version == 0 ? State::absent : State::broken;
}

Stream new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void launch(std::uint64_t ns, Stream stream) {
  spin<<<1, 32, 0, stream>>>(ns);
}

void replay_graph(int kernels, int replays) {
  cudaStream_t stream = new_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int kernel = 0; kernel < kernels; ++kernel) {
    launch(1'000'000, stream);
  }
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiate(&ready, captured);
  for (int replay = 0; replay < replays; ++replay) {
    cudaGraphLaunch(ready, stream);
  }
}

void upload(std::size_t bytes, bool is_pinned) {
  // A run of the checks uploads from one buffer only.
  static void* host = nullptr;
  static void* on_device = nullptr;
  if (host == nullptr) {
    if (is_pinned) {
      cudaMallocHost(&host, bytes);
    } else {
      host = std::calloc(bytes, 1);
    }
    cudaMalloc(&on_device, bytes);
  }
  cudaMemcpyAsync(on_device, host, bytes, cudaMemcpyHostToDevice);
}

void read_one_word() {
  static void* on_device = nullptr;
  int word = 0;
  if (on_device == nullptr) {
    cudaMalloc(&on_device, sizeof word);
  }
  cudaMemcpy(&word, on_device, sizeof word, cudaMemcpyDeviceToHost);
}

void reset() {
  cudaDeviceReset();
}

bool synchronize() {
  return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
}

}  // namespace device
