// Every sort of NVTX annotation, through the real NVTX, around OpenCL kernels.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <thread>

#include "opencl_device.hpp"

int main() {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  nvtxNameOsThreadA(gettid(), "trainer");
  const nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
  std::printf("%d ", nvtxRangePushA("step"));
  std::printf("%d ", nvtxRangePushW(L"größe €😀"));
  example::launch(queue, kernel, 1);
  std::printf("%d ", nvtxRangePop());
  nvtxMarkA("halfway");

  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  nvtxEventAttributes_t event{.version = NVTX_VERSION,
                              .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                              .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  event.message.registered = nvtxDomainRegisterStringA(domain, "allreduce");
  std::printf("%d ", nvtxDomainRangePushEx(domain, &event));
  example::launch(queue, kernel, 1);
  nvtxRangePop();  // ends "step", while the other domain's range goes on
  example::launch(queue, kernel, 1);
  nvtxDomainRangePop(domain);
  std::printf("%d\n", nvtxRangePop());
  std::thread(nvtxRangeEnd, epoch).join();
  clFinish(queue);
}
