// The set-up that every OpenCL example needs. Nothing here knows of kernlap.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace example {

inline void check(cl_int code, const char* what) {
  if (code != CL_SUCCESS) {
    std::fprintf(stderr, "%s failed with OpenCL error %d\n", what, code);
    std::exit(1);
  }
}

/// A device and a context. What it creates lives until the program ends.
class Device {
 public:
  /// Devices are counted across all platforms.
  explicit Device(std::size_t index = 0) {
    std::array<cl_platform_id, 16> platforms{};
    cl_uint platform_count = 0;
    clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count);
    std::vector<cl_device_id> all;
    for (cl_uint at = 0; at < platform_count; ++at) {
      std::array<cl_device_id, 16> devices{};
      cl_uint count = 0;
      clGetDeviceIDs(platforms.at(at), CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count);
      all.insert(all.end(), devices.begin(), devices.begin() + count);
    }
    check(index < all.size() ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
    id = all[index];
    cl_int code = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &code);
    check(code, "clCreateContext");
  }

  [[nodiscard]] cl_command_queue queue(cl_command_queue_properties properties = 0) const {
    cl_int code = CL_SUCCESS;
    cl_command_queue made = clCreateCommandQueue(context, id, properties, &code);
    check(code, "clCreateCommandQueue");
    return made;
  }

  [[nodiscard]] cl_kernel kernel(const char* source, const char* name,
                                 const char* options = "") const {
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &code);
    check(code, "clCreateProgramWithSource");
    check(clBuildProgram(program, 1, &id, options, nullptr, nullptr), "clBuildProgram");
    cl_kernel made = clCreateKernel(program, name, &code);
    check(code, "clCreateKernel");
    return made;
  }

  /// Filled with ones.
  [[nodiscard]] cl_mem floats(std::size_t count) const {
    std::vector<float> ones(count, 1);
    cl_int code = CL_SUCCESS;
    cl_mem made =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(float), ones.data(), &code);
    check(code, "clCreateBuffer");
    return made;
  }

  cl_device_id id = nullptr;
  cl_context context = nullptr;
};

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof arguments, &arguments), "clSetKernelArg"), ...);
}

/// A `local` size of 0 leaves it to the driver.
inline void launch(cl_command_queue queue, cl_kernel kernel, std::size_t global,
                   std::size_t local = 0, cl_event* event = nullptr) {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, local != 0 ? &local : nullptr, 0,
                               nullptr, event),
        "clEnqueueNDRangeKernel");
}

/// A kernel that takes as long as its first argument says; its second is a buffer of floats.
inline constexpr const char* spin_source = R"(
  kernel void spin(long rounds, global float* data) {
    float x = data[get_global_id(0)];
    for (long round = 0; round < rounds; ++round) x = x * 0.999f + 0.001f;
    data[get_global_id(0)] = x;
  })";

}  // namespace example
