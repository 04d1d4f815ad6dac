// Where the time of each invocation goes, stage by stage.
#include <kernlap/kernlap.hpp>

#include "opencl_device.hpp"

int main() {
  kernlap::StageProfile::report_at_exit();
  const kernlap::StageProfile profile("spin", "device 0");
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel spin = nullptr;
  for (int invocation = 0; invocation < 3; ++invocation) {
    profile.start();
    if (spin == nullptr) {
      spin = device.kernel(example::spin_source, "spin");
      profile.done("compile");  // later invocations skip this stage, and count 0 for it
    }
    example::set_arguments(spin, cl_long{2000}, device.floats(1024));
    profile.done("upload");
    example::launch(queue, spin, 1024);
    clFinish(queue);
    profile.done("execute");
    profile.finish();
  }
  std::printf("%d invocations\n", static_cast<int>(profile.count()));
}
