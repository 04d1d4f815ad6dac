// The functions of the C interface that make OpenCL markers and timers.
#include "library/c_api.hpp"

#include "kernlap/opencl.hpp"

kernlap_status kernlap_mark_opencl(_cl_command_queue* queue, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::opencl::mark(queue); });
}

kernlap_status kernlap_mark_opencl_start_of(_cl_event* command, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::opencl::start_of(command); });
}

kernlap_status kernlap_mark_opencl_end_of(_cl_event* command, kernlap_marker** marker) {
  return kernlap::library::create_in(marker, [&] { return kernlap::opencl::end_of(command); });
}

kernlap_status kernlap_timer_create_opencl(_cl_command_queue* queue, kernlap_timer** timer) {
  return kernlap::library::create_in(timer, [&] { return kernlap::opencl::Timer(queue); });
}
