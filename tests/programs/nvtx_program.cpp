// NVTX's core annotations, through the real NVTX, around OpenCL kernels. An argument picks a scene
// other than the one with every sort.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <string_view>
#include <thread>

#include "opencl_device.hpp"

namespace {

void mark_with_each_type_of_value() {
  using Payload = nvtxEventAttributes_t::payload_t;
  const auto mark = [](nvtxPayloadType_t type, Payload payload) {
    const nvtxEventAttributes_t event{.version = NVTX_VERSION,
                                      .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                      .payloadType = type,
                                      .payload = payload,
                                      .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                      .message = {.ascii = "live"}};
    nvtxMarkEx(&event);
  };
  mark(NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, {.ullValue = 1ULL << 63});
  mark(NVTX_PAYLOAD_TYPE_INT64, {.llValue = -5'000'000'000});
  mark(NVTX_PAYLOAD_TYPE_DOUBLE, {.dValue = 0.1});
  mark(NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, {.uiValue = 4'000'000'000});
  mark(NVTX_PAYLOAD_TYPE_INT32, {.iValue = -3});
  mark(NVTX_PAYLOAD_TYPE_FLOAT, {.fValue = 1.5});
  mark(NVTX_PAYLOAD_TYPE_INT32, {.iValue = 0});
  mark(NVTX_PAYLOAD_UNKNOWN, {.iValue = 9});
}

/// Five launches of two threads lie in the range, one before it and one after it.
void launch_in_a_started_range(cl_command_queue queue, cl_kernel kernel) {
  const auto launch = [&](int count) {
    for (int index = 0; index < count; ++index) {
      example::launch(queue, kernel, 1);
    }
  };
  example::set_arguments(kernel, cl_long{1000});
  launch(1);
  const nvtxRangeId_t step = nvtxRangeStartA("step");
  launch(2);
  std::thread(launch, 3).join();
  nvtxRangeEnd(step);
  launch(1);
  clFinish(queue);
}

/// Other threads start and end the range, and the collector reads their records after this one's.
void launch_in_a_zone_and_anothers_range(cl_command_queue queue, cl_kernel kernel) {
  example::set_arguments(kernel, cl_long{1000});
  nvtxRangePushA("layer");
  for (int round = 0; round < 100; ++round) {
    nvtxRangeId_t step = 0;
    std::thread([&] { step = nvtxRangeStartA("step"); }).join();
    example::launch(queue, kernel, 1);
    std::thread(nvtxRangeEnd, step).join();
    example::launch(queue, kernel, 1);
  }
  nvtxRangePop();
  clFinish(queue);
}

void use_every_sort(cl_command_queue queue, cl_kernel kernel) {
  nvtxNameOsThreadA(gettid(), "trainer");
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
  std::thread(nvtxRangeEnd, nvtxRangeStartA("epoch")).join();
  clFinish(queue);
}

}  // namespace

int main(int count, char** arguments) {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  const std::string_view scene = count > 1 ? arguments[1] : "";
  if (scene == "values") {
    mark_with_each_type_of_value();
  } else if (scene == "started") {
    launch_in_a_started_range(queue, kernel);
  } else if (scene == "elsewhere") {
    launch_in_a_zone_and_anothers_range(queue, kernel);
  } else {
    use_every_sort(queue, kernel);
  }
}
