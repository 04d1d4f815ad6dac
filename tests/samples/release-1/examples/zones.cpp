// Zones label the kernels that are enqueued inside them. A Recorder writes the trace from within.
#include <kernlap/kernlap.hpp>
#include <thread>

#include "opencl_device.hpp"

int main() {
  kernlap::Recorder recorder("zones.klap");
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel spin = device.kernel(example::spin_source, "spin");
  example::set_arguments(spin, cl_long{2000}, device.floats(1024));

  kernlap::name_thread("main");
  kernlap::Range request("request");
  for (int layer = 1; layer <= 2; ++layer) {
    KERNLAP_ZONE_DYNAMIC("conv" + std::to_string(layer));
    {
      KERNLAP_ZONE("im2col");
      example::launch(queue, spin, 1024);
    }
    clFinish(queue);
    kernlap::counter("layers done", layer);
  }
  std::thread([ending = std::move(request)] { kernlap::instant("answered"); }).join();

  recorder.stop();
  for (const kernlap::SummaryRow& zone : recorder.summary().zones) {
    if (zone.device_time) {
      std::printf("%s: %lld ns on the device\n", zone.name.c_str(),
                  static_cast<long long>(zone.device_time->count()));
    }
  }
}
