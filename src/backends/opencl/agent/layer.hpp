// What the parts of the OpenCL layer share.
#pragma once

#include <string>

#include "backends/opencl/agent/functions.hpp"
#include "capture/shield.hpp"
#include "record/records.hpp"

namespace kernlap::opencl_agent {

using record::CallId;
using record::no_ticks;
using record::Ticks;

/// What lies below the layer in the first loader that put it in place. A loader finds the driver
/// through the handle that it is given, so this serves the handles of every other loader too.
inline constinit cl_icd_dispatch next{};

/// The definition of this back end, from the moment that the layer is in place.
inline constinit record::Id backend = 0;

// Each puts its hooks into the table.
void install_callback_hooks(cl_icd_dispatch& table);
void install_command_hooks(cl_icd_dispatch& table);
void install_dependency_hooks(cl_icd_dispatch& table);
void install_extension_hooks(cl_icd_dispatch& table);
void install_memory_hooks(cl_icd_dispatch& table);
void install_program_hooks(cl_icd_dispatch& table);
void install_queue_hooks(cl_icd_dispatch& table);
void install_wait_hooks(cl_icd_dispatch& table);
/// It wraps some of the hooks above, and so comes after them.
void install_api_call_hooks(cl_icd_dispatch& table);

/// Answers a clGet...Info call.
cl_int answer(const void* value, size_t bytes, size_t room, void* out, size_t* bytes_out);

/// The answer of a clGet...Info function; zero if it gives none.
template <class Value, class Handle>
Value info(cl_int (*query)(Handle, cl_uint, size_t, void*, size_t*), Handle handle, cl_uint name) {
  Value value{};
  const bool known =
      query != nullptr && query(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  return known ? value : Value{};
}

template <class Handle>
std::string text_info(cl_int (*query)(Handle, cl_uint, size_t, void*, size_t*), Handle handle,
                      cl_uint name) {
  size_t bytes = 0;
  if (query == nullptr || query(handle, name, 0, nullptr, &bytes) != CL_SUCCESS) {
    return {};
  }
  std::string text(bytes, '\0');
  query(handle, name, bytes, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace kernlap::opencl_agent
