// Every public class as a global object, used before main begins and after it has ended.
#include <kernlap/kernlap.h>

#include <kernlap/kernlap.hpp>
#include <kernlap/opencl.hpp>

#include "opencl_device.hpp"

namespace {

// OpenCL starts before any of kernlap's objects exists.
const example::Device device;

kernlap::Recorder recorder("globals.klap");
kernlap::KernelInstrument instrument;
const kernlap::ScopedTimer whole_program("whole program");
const kernlap::Range lifetime("lifetime");
const kernlap::StageProfile profile("spin", "device", {"run"});

cl_command_queue queue = device.queue(CL_QUEUE_PROFILING_ENABLE);
cl_kernel kernel = device.kernel(example::spin_source, "spin");
kernlap::opencl::Timer timer(queue, "never read");
const kernlap::Marker first_marker = kernlap::opencl::mark(queue);

/// Prints what the objects have seen so far.
void use_everything(const char* when) {
  KERNLAP_ZONE("use");
  kernlap::InstrumentSet set;
  set.add(kernlap::wall_clock_instrument());
  set.start();
  profile.start();
  instrument.start();
  timer.start();
  example::set_arguments(kernel, cl_long{1000}, cl_long{0});
  example::launch(queue, kernel, 1);
  timer.stop();
  instrument.stop();
  clFinish(queue);
  profile.done("run");
  set.stop();
  const bool time_has_passed = kernlap::opencl::mark(queue) - first_marker > kernlap::Duration(0);
  kernlap_timer_start(nullptr);
  std::printf("%s: %zu launch, %d in all, %s, %s\n", when, instrument.launches().size(),
              static_cast<int>(recorder.summary().kernels.at(0).timed),
              time_has_passed ? "later" : "no later", kernlap_last_error());
}

const struct UsedOutsideMain {
  UsedOutsideMain() { use_everything("before"); }
  ~UsedOutsideMain() { use_everything("after"); }
} used_outside_main;

}  // namespace

int main() {
  kernlap::StageProfile::report_at_exit();
  use_everything("main");
}
