// Small CUDA programs for run.py. The first argument names one.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <kernlap/cuda.hpp>
#include <string>

/// Spins on the device's own nanosecond clock.
__global__ void spin(unsigned long long ns) {
  unsigned long long began = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(began));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - began < ns);
}

namespace {

constexpr unsigned long long ms = 1'000'000;

void launch(int count, unsigned long long ns, cudaStream_t stream = nullptr) {
  for (int index = 0; index < count; ++index) {
    spin<<<1, 32, 0, stream>>>(ns);
  }
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void timers() {
  cudaStream_t stream = new_stream();
  kernlap::cuda::Timer timer(0, stream);
  launch(1, 50 * ms, stream);
  timer.start();
  const kernlap::Marker start = kernlap::cuda::mark(stream);
  launch(1, 10 * ms, stream);
  const kernlap::Marker end = kernlap::cuda::mark(stream);
  timer.stop();
  const bool was_ready = end.ready();
  std::printf("%ld %ld %ld %d\n", timer.elapsed().count(), (end - start).count(),
              (start - end).count(), was_ready);
}

void graph() {
  cudaStream_t stream = new_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch(3, ms, stream);
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiate(&ready, captured);
  for (int replay = 0; replay < 5; ++replay) {
    cudaGraphLaunch(ready, stream);
  }
}

/// The fault behind the finding pageable_memory, and with `pinned` its cure.
void copies(bool pinned) {
  constexpr std::size_t bytes = 256 << 20;
  void* host = pinned ? nullptr : std::calloc(bytes, 1);
  void* device = nullptr;
  if (pinned) {
    cudaMallocHost(&host, bytes);
  }
  cudaMalloc(&device, bytes);
  for (int round = 0; round < 20; ++round) {
    cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice);
    launch(1, ms);
  }
}

void loop(int count, unsigned long long ns) {
  launch(100, ns);
  cudaDeviceSynchronize();
  const auto began = std::chrono::steady_clock::now();
  launch(count, ns);
  cudaDeviceSynchronize();
  std::printf("%f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string name = words[1];
  if (name == "timers") {
    timers();
  } else if (name == "streams") {
    launch(1, 0);
    launch(5, 20 * ms, new_stream());
    launch(5, 20 * ms, new_stream());
  } else if (name == "graph") {
    graph();
  } else if (name == "pageable" || name == "pinned") {
    copies(name == "pinned");
  } else if (name == "loop") {
    loop(std::atoi(words[2]), std::atoi(words[3]));
  } else if (name != "probe") {
    launch(100, ms);
  }
  const cudaError_t result = cudaDeviceSynchronize();
  if (name == "killed") {
    usleep(200'000);
    std::raise(SIGKILL);
  }
  return result == cudaSuccess ? 0 : 1;
}
