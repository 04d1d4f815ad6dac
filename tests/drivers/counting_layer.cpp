// A user's own tool, as a layer or as a preload. It prints how many launches it saw.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace {

cl_icd_dispatch below;
cl_icd_dispatch counting;
int layer_launches = 0;
int preload_launches = 0;

[[gnu::destructor]] void print_counts() {
  if (layer_launches + preload_launches != 0) {
    std::printf("layer %d preload %d\n", layer_launches, preload_launches);
  }
}

}  // namespace

extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return param_name == CL_LAYER_API_VERSION ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof below / sizeof(void*));
  std::memcpy(&below, target_dispatch, *num_entries_ret * sizeof(void*));
  counting = below;
  counting.clEnqueueNDRangeKernel = [](auto... arguments) {
    ++layer_launches;
    return below.clEnqueueNDRangeKernel(arguments...);
  };
  *layer_dispatch_ret = &counting;
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  ++preload_launches;
  return reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(
      RTLD_NEXT, "clEnqueueNDRangeKernel"))(command_queue, kernel, work_dim, global_work_offset,
                                            global_work_size, local_work_size,
                                            num_events_in_wait_list, event_wait_list, event);
}

}  // extern "C"
