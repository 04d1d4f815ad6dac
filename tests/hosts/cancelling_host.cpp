// Cancels a thread that uses OpenCL, and prints how far the thread came. With the argument "build",
// the cancel acts inside the driver's build; else only at the thread's own cancellation point.
#include <pthread.h>

#include <cstdio>
#include <string_view>

#include "opencl_device.hpp"

namespace {

struct Work {
  const example::Device device;
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  bool builds = false;
  int launches = 0;
};

void* work_with_cancel_pending(void* data) {
  Work& work = *static_cast<Work*>(data);
  const char* source = example::spin_source;
  pthread_cancel(pthread_self());
  if (work.builds) {
    clBuildProgram(clCreateProgramWithSource(work.device.context, 1, &source, nullptr, nullptr), 0,
                   nullptr, "", nullptr, nullptr);
  }
  cl_command_queue queue = work.device.queue();
  // Enough to fill the thread's ring several times, so that it waits for the collector.
  for (; work.launches < 50'000; ++work.launches) {
    example::launch(queue, work.kernel, 1);
  }
  pthread_testcancel();
  return nullptr;
}

}  // namespace

int main(int count, char** words) {
  Work work;
  work.builds = count > 1 && words[1] == std::string_view("build");
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(&thread, nullptr, work_with_cancel_pending, &work);
  pthread_join(thread, &result);
  std::printf("%s after %d launches\n", result == PTHREAD_CANCELED ? "cancelled" : "returned",
              work.launches);
}
