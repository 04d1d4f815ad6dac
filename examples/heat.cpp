// An ordinary OpenCL program, to be profiled as it is: heat spreading along a rod.
//   kernlap run -- build/dev/bin/example_heat
#include <utility>

#include "opencl_device.hpp"

int main() {
  constexpr const char* source = R"(
    kernel void diffuse(global const float* now, global float* next) {
      size_t at = get_global_id(0), last = get_global_size(0) - 1;
      next[at] = 0.5f * now[at] + 0.25f * (now[at == 0 ? 0 : at - 1] + now[min(at + 1, last)]);
    }
    kernel void radiate(global float* heat) {
      float t = heat[get_global_id(0)];
      heat[get_global_id(0)] = t - 1e-4f * t * t * t * t;
    })";
  constexpr std::size_t cells = 1 << 21;
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel diffuse = device.kernel(source, "diffuse");
  cl_kernel radiate = device.kernel(source, "radiate");
  cl_mem now = device.floats(cells);
  cl_mem next = device.floats(cells);

  std::vector<float> heat(cells, 0);
  heat[cells / 2] = 10;
  const std::size_t bytes = cells * sizeof(float);
  example::check(
      clEnqueueWriteBuffer(queue, now, CL_TRUE, 0, bytes, heat.data(), 0, nullptr, nullptr),
      "writing");
  for (int step = 0; step < 200; ++step) {
    example::set_arguments(diffuse, now, next);
    example::launch(queue, diffuse, cells);
    std::swap(now, next);
    if (step % 4 == 3) {
      example::set_arguments(radiate, now);
      example::launch(queue, radiate, cells);
    }
  }
  example::check(
      clEnqueueReadBuffer(queue, now, CL_TRUE, 0, bytes, heat.data(), 0, nullptr, nullptr),
      "reading");
  std::printf("The middle of the rod has cooled from 10 to %.3f.\n", heat[cells / 2]);
}
