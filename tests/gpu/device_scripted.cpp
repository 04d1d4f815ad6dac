// device.hpp, on the stand-in that tests/drivers/scripted_cuda.hpp describes.
#include <cuda.h>

#include <array>

#include "device.hpp"

namespace device {

State start() {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxPushCurrent(context);
  return State::ready;
}

Stream new_stream() {
  CUstream stream = nullptr;
  cuStreamCreate(&stream, 0);
  return stream;
}

void launch(std::uint64_t ns, Stream stream) {
  static std::array name = std::to_array("_Z4spiny");
  cuLaunchKernel(reinterpret_cast<CUfunction>(name.data()), 1, 1, 1, 32, 1, 1,
                 static_cast<unsigned>(ns), stream, nullptr, nullptr);
}

void replay_graph(int kernels, int replays) {
  for (int replay = 0; replay < replays; ++replay) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): to the stand-in, a graph is a number
    cuGraphLaunch(reinterpret_cast<CUgraphExec>(static_cast<std::intptr_t>(kernels)), nullptr);
  }
}

void upload(std::size_t bytes, bool is_pinned) {
  cuMemcpyHtoDAsync(0, is_pinned ? nullptr : "pageable", bytes, nullptr);
}

void read_one_word() {
  int word = 0;
  cuMemcpyDtoH(&word, 0, sizeof word);
}

void reset() {
  cuDevicePrimaryCtxReset(0);
  start();
}

bool synchronize() {
  return cuCtxSynchronize() == CUDA_SUCCESS;
}

}  // namespace device
