#include "backends/opencl/loader.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

#include "backends/opencl/names.hpp"
#include "backends/vendor_library.hpp"
#include "kernlap/error.hpp"

namespace kernlap::opencl {
namespace {

cl_icd_dispatch find_functions() {
  const base::Library library = base::Library::providing("clGetPlatformIDs", {loader_name});
  cl_icd_dispatch table{};
  const auto find = backends::finder(library, "OpenCL library");
  // clang-format off
#define KERNLAP_FIND(name) find(#name, table.name);
  KERNLAP_FIND(clBuildProgram) KERNLAP_FIND(clCreateBuffer) KERNLAP_FIND(clCreateCommandQueue)
  KERNLAP_FIND(clCreateContext) KERNLAP_FIND(clCreateKernel) KERNLAP_FIND(clCreateProgramWithSource)
  KERNLAP_FIND(clEnqueueFillBuffer) KERNLAP_FIND(clEnqueueMarkerWithWaitList)
  KERNLAP_FIND(clEnqueueNDRangeKernel) KERNLAP_FIND(clEnqueueWriteBuffer) KERNLAP_FIND(clFinish)
  KERNLAP_FIND(clFlush) KERNLAP_FIND(clGetCommandQueueInfo) KERNLAP_FIND(clGetDeviceIDs)
  KERNLAP_FIND(clGetDeviceInfo) KERNLAP_FIND(clGetEventInfo) KERNLAP_FIND(clGetEventProfilingInfo)
  KERNLAP_FIND(clGetKernelArgInfo) KERNLAP_FIND(clGetKernelInfo) KERNLAP_FIND(clGetPlatformIDs)
  KERNLAP_FIND(clGetPlatformInfo) KERNLAP_FIND(clGetProgramBuildInfo) KERNLAP_FIND(clGetProgramInfo)
  KERNLAP_FIND(clReleaseCommandQueue) KERNLAP_FIND(clReleaseContext) KERNLAP_FIND(clReleaseEvent)
  KERNLAP_FIND(clReleaseKernel) KERNLAP_FIND(clReleaseMemObject) KERNLAP_FIND(clReleaseProgram)
  KERNLAP_FIND(clRetainCommandQueue) KERNLAP_FIND(clSetKernelArg) KERNLAP_FIND(clWaitForEvents)
  KERNLAP_FIND(clEnqueueBarrierWithWaitList) KERNLAP_FIND(clRetainEvent)
  KERNLAP_FIND(clEnqueueReadBuffer) KERNLAP_FIND(clGetKernelWorkGroupInfo)
#undef KERNLAP_FIND
      // clang-format on
      return table;
}

}  // namespace

const cl_icd_dispatch& loader() {
  static const cl_icd_dispatch table = find_functions();
  return table;
}

void check_opencl(cl_int code, const char* call) {
  if (code == CL_SUCCESS) {
    return;
  }
#define KERNLAP_NAMED(name) {name, #name}
  const std::map<cl_int, const char*> names{
      KERNLAP_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      KERNLAP_NAMED(CL_OUT_OF_RESOURCES),
      KERNLAP_NAMED(CL_OUT_OF_HOST_MEMORY),
      KERNLAP_NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
      KERNLAP_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      KERNLAP_NAMED(CL_INVALID_VALUE),
      KERNLAP_NAMED(CL_INVALID_COMMAND_QUEUE),
      KERNLAP_NAMED(CL_INVALID_ARG_SIZE),
      KERNLAP_NAMED(CL_INVALID_KERNEL_ARGS),
      KERNLAP_NAMED(CL_INVALID_WORK_GROUP_SIZE),
      KERNLAP_NAMED(CL_INVALID_WORK_ITEM_SIZE),
      KERNLAP_NAMED(CL_INVALID_BUFFER_SIZE),
      KERNLAP_NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
      KERNLAP_NAMED(CL_INVALID_OPERATION)};
#undef KERNLAP_NAMED
  const auto name = names.find(code);
  throw Error(fmt::format("{} failed with {} ({})", call,
                          name != names.end() ? name->second : "an OpenCL error", code));
}

OpenclQueue::OpenclQueue(cl_device_id device)
    : context(opencl_make("clCreateContext", loader().clCreateContext, loader().clReleaseContext,
                          nullptr, 1U, &device, nullptr, nullptr)),
      queue(opencl_make("making a queue with profiling", loader().clCreateCommandQueue,
                        loader().clReleaseCommandQueue, context.get(), device,
                        cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE})) {}

std::string opencl_device_text(cl_device_id device, cl_device_info name) {
  return opencl_text([&](auto... rest) { return loader().clGetDeviceInfo(device, name, rest...); });
}

std::vector<cl_device_id> opencl_devices() {
  constexpr cl_uint room = 64;
  std::array<cl_platform_id, room> platforms{};
  cl_uint platform_count = 0;
  loader().clGetPlatformIDs(room, platforms.data(), &platform_count);
  std::vector<cl_device_id> all;
  for (cl_uint index = 0; index < std::min(platform_count, room); ++index) {
    std::array<cl_device_id, room> devices{};
    cl_uint count = 0;
    loader().clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, room, devices.data(), &count);
    all.insert(all.end(), devices.begin(), devices.begin() + std::min(count, room));
  }
  return all;
}

}  // namespace kernlap::opencl
