// The part of making a queue that the hooks of extensions share with those of the core API.
#pragma once

#include "backends/opencl/agent/layer.hpp"

namespace kernlap::opencl_agent {

using CreateQueue = decltype(cl_icd_dispatch::clCreateCommandQueueWithProperties);

/// Calls `real` with profiling added to the properties, and notes the queue.
cl_command_queue create_queue_with_list(CreateQueue real, cl_context context, cl_device_id device,
                                        const cl_queue_properties* properties, cl_int* code);

}  // namespace kernlap::opencl_agent
