// Instruments around a call into a library: the kernel instrument lists what CLBlast launches.
#include <clblast_c.h>

#include <kernlap/kernlap.hpp>

#include "opencl_device.hpp"

int main(int argc, char** /*argv*/) {
  constexpr std::size_t n = 64;
  const example::Device device;
  cl_command_queue queue = device.queue();

  kernlap::InstrumentSet instruments(kernlap::Scale::us);
  instruments.add(std::make_unique<kernlap::KernelInstrument>());
  instruments.add(kernlap::device_memory_instrument());
  instruments.add(kernlap::hardware_counter_instrument());
  instruments.add(kernlap::cpu_time_instrument());
  instruments.add(kernlap::wall_clock_instrument());
  instruments.begin_test();
  for (int iteration = 0; iteration < 2; ++iteration) {
    instruments.start();
    KERNLAP_ZONE("gemm");
    example::check(CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n,
                                n, 1, device.floats(n * n), 0, n, device.floats(n * n), 0, n, 0,
                                device.floats(n * n), 0, n, &queue, nullptr),
                   "GEMM");
    clFinish(queue);
    instruments.stop();
  }
  instruments.end_test();
  std::fputs((argc > 1 ? instruments.json() : instruments.table()).c_str(), stdout);
}
