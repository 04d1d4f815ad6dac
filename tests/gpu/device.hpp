// What cuda_checks.cpp asks of CUDA. device_runtime.cu answers on a GPU, and device_scripted.cpp
// on the stand-in, so that the checks themselves are tested where there is no GPU.
#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

namespace device {

using Stream = CUstream_st*;

enum class State : std::uint8_t { ready, absent, broken };
State start();

Stream new_stream();
/// Launches the kernel `spin`, which runs for that long.
void launch(std::uint64_t ns, Stream stream = nullptr);
/// Captures a graph of that many kernels, and launches it `replays` times.
void replay_graph(int kernels, int replays);
void upload(std::size_t bytes, bool is_pinned);
/// A blocking copy of four bytes to the host.
void read_one_word();
void reset();
/// False if any work has failed.
bool synchronize();

}  // namespace device
