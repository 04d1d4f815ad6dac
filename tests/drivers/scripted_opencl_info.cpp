#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#include "scripted_opencl.hpp"

namespace scripted {
namespace {

_cl_platform_id the_platform;
std::array<_cl_device_id, 8> devices;

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info name, size_t room, void* out,
                     size_t* bytes) {
  const Answer answer{room, out, bytes};
  switch (name) {
    case CL_PLATFORM_EXTENSIONS:
      return answer.text("cl_khr_icd");
    case CL_PLATFORM_VERSION:
      return answer.text("OpenCL 3.0 scripted");
    default:
      return answer.text("Scripted");
  }
}

cl_int device_info(cl_device_id /*device*/, cl_device_info name, size_t room, void* out,
                   size_t* bytes) {
  const Answer answer{room, out, bytes};
  switch (name) {
    case CL_DEVICE_NAME:
    case CL_DEVICE_VENDOR:
      return answer.text("Scripted GPU");
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
      return answer.text("OpenCL 3.0 scripted");
    case CL_DEVICE_EXTENSIONS:
      return answer.text("");
    case CL_DEVICE_PLATFORM:
      return answer(&the_platform);
    case CL_DEVICE_PARENT_DEVICE:
      return answer(cl_device_id{});
    case CL_DEVICE_TYPE:
      return answer(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return answer(cl_uint{16});
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return answer(size_t{1});
    default:
      return CL_INVALID_VALUE;
  }
}

template <class Handle>
cl_int list(Handle* all, std::int64_t count, cl_uint room, Handle** out, cl_uint* count_out) {
  for (std::int64_t index = 0; index < std::min<std::int64_t>(count, room); ++index) {
    out[index] = all + index;
  }
  if (count_out != nullptr) {
    *count_out = static_cast<cl_uint>(count);
  }
  return CL_SUCCESS;
}

cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count) {
  return list(&the_platform, 1, room, out, count);
}

void* extension(const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clEnqueueWondersACME") {
    return reinterpret_cast<void*>(host_ns);
  }
  return wanted == "clIcdGetPlatformIDsKHR"
             ? reinterpret_cast<void*>(platform_ids)
             : (wanted == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info) : nullptr);
}

}  // namespace

std::int64_t host_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_information(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clGetDeviceIDs = [](cl_platform_id, cl_device_type, auto... rest) {
    return list(devices.data(), setting("devices", 1), rest...);
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return extension(name);
  };
  table.clGetContextInfo = [](cl_context, cl_context_info name, auto... rest) {
    return name == CL_CONTEXT_NUM_DEVICES ? Answer{rest...}(cl_uint{1})
                                          : Answer{rest...}(devices.data());
  };
  table.clGetKernelInfo = [](cl_kernel kernel, cl_kernel_info name, auto... rest) {
    return name == CL_KERNEL_FUNCTION_NAME
               ? Answer{rest...}.text(kernel->name)
               : (name == CL_KERNEL_NUM_ARGS ? Answer{rest...}(cl_uint{1}) : CL_INVALID_VALUE);
  };
  table.clGetKernelArgInfo = [](auto...) { return CL_KERNEL_ARG_INFO_NOT_AVAILABLE; };
  table.clGetKernelWorkGroupInfo = [](auto...) { return CL_INVALID_VALUE; };
  table.clGetProgramInfo = [](auto...) { return CL_INVALID_VALUE; };
  table.clGetCommandQueueInfo = [](cl_command_queue queue, cl_command_queue_info name,
                                   auto... rest) {
    const Answer answer{rest...};
    switch (name) {
      case CL_QUEUE_PROPERTIES:
        return answer(queue->properties);
      case CL_QUEUE_DEVICE:
        return answer(queue->device);
      case CL_QUEUE_CONTEXT:
        return answer(queue->context);
      case CL_QUEUE_REFERENCE_COUNT:
        return answer(queue->references.load());
      default:
        return CL_INVALID_VALUE;
    }
  };
  table.clGetDeviceAndHostTimer = [](cl_device_id, cl_ulong* device, cl_ulong* host) {
    *host = host_ns();
    *device = device_ns(host_ns()) + setting("query");
    return setting("query", -1) != -1 ? CL_SUCCESS : CL_INVALID_OPERATION;
  };
}

}  // namespace scripted

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return scripted::extension(name);
}

extern "C" [[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                                        cl_platform_id* platforms,
                                                                        cl_uint* num_platforms) {
  return scripted::platform_ids(num_entries, platforms, num_platforms);
}
