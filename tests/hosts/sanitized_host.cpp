// A program without races or leaks, to be built with a sanitizer. Its threads leave commands for
// kernlap's own thread to find, and use callbacks.
#include <array>
#include <chrono>
#include <cstdio>
#include <semaphore>
#include <thread>

#include "opencl_device.hpp"

namespace {

void launch_without_waiting(const example::Device& device, cl_kernel kernel) {
  cl_command_queue queue = device.queue();
  for (int round = 0; round < 3; ++round) {
    for (int launch = 0; launch < 500; ++launch) {
      example::launch(queue, kernel, 1);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
  }
  std::binary_semaphore ended(0);
  cl_event event = nullptr;
  example::launch(queue, kernel, 1, 0, &event);
  clSetEventCallback(
      event, CL_COMPLETE,
      [](cl_event, cl_int, void* semaphore) {
        static_cast<std::binary_semaphore*>(semaphore)->release();
      },
      &ended);
  ended.acquire();
  clReleaseEvent(event);
  clReleaseCommandQueue(queue);
}

}  // namespace

int main() {
  const example::Device device;
  const char* source = example::spin_source;
  cl_program program = clCreateProgramWithSource(device.context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", [](cl_program, void*) {}, nullptr);
  cl_kernel kernel = clCreateKernel(program, "spin", nullptr);
  {
    std::array<std::jthread, 3> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { launch_without_waiting(device, kernel); });
    }
  }
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  std::puts("done");
}
