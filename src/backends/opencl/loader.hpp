// The functions of OpenCL that kernlap calls itself, and helpers that turn their codes into errors.
#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <vector>

namespace kernlap::opencl {

/// The OpenCL that the program uses, or else the system's loader. Only the entries that kernlap
/// calls are filled. Throws Error if there is none.
const cl_icd_dispatch& loader();

/// Throws an Error that names the call and the code, unless that is success.
void check_opencl(cl_int code, const char* call);

/// Calls a clCreate... function, whose last parameter takes the code, and owns what it gives.
template <class Object, class... Parameters>
std::shared_ptr<Object> opencl_make(const std::string& what, Object* (*create)(Parameters...),
                                    cl_int (*release)(Object*), auto... arguments) {
  cl_int code = CL_SUCCESS;
  Object* made = create(arguments..., &code);
  check_opencl(code, what.c_str());
  return {made, release};
}

template <class Value, class Handle>
Value opencl_info(cl_int (*query)(Handle, cl_uint, size_t, void*, size_t*), Handle handle,
                  cl_uint name) {
  Value value{};
  check_opencl(query(handle, name, sizeof value, &value, nullptr), "asking OpenCL about an object");
  return value;
}

/// `query(room, out, bytes_out)` is a clGet...Info call. Empty if it fails.
std::string opencl_text(auto query) {
  size_t bytes = 0;
  std::string text(query(0, nullptr, &bytes) == CL_SUCCESS ? bytes : 0, '\0');
  query(text.size(), text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

/// A context of one device, with a queue that keeps times.
struct OpenclQueue {
  explicit OpenclQueue(cl_device_id device);

  std::shared_ptr<_cl_context> context;
  std::shared_ptr<_cl_command_queue> queue;
};

std::string opencl_device_text(cl_device_id device, cl_device_info name);
/// Of all platforms, in the loader's order.
std::vector<cl_device_id> opencl_devices();

}  // namespace kernlap::opencl
