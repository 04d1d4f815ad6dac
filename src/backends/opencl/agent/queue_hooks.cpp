// Turns profiling on for every queue, and hides that from a program that did not ask for it.
#include "backends/opencl/agent/queue_hooks.hpp"

#include <cstring>

#include "backends/opencl/agent/poller.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

/// `create(profiled)` makes the queue with profiling added, or as the program asked.
Queue* create_and_note(cl_command_queue& handle, cl_device_id device,
                       cl_command_queue_properties asked, auto create) {
  const bool adds_profiling = (asked & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
  handle = adds_profiling ? create(true) : nullptr;
  const bool hides_profiling = handle != nullptr;
  handle = hides_profiling ? handle : create(false);
  Queue* queue = nullptr;
  capture::without_throwing([&] {
    if (handle != nullptr && (asked & CL_QUEUE_ON_DEVICE) != 0) {
      record::warn("unseen_work",
                   "The program made a queue on the device. Kernels that kernels "
                   "enqueue there are not listed.");
    } else if (handle != nullptr) {
      queue = add_queue(handle, device, asked);
      queue->hides_profiling = hides_profiling;
      if (adds_profiling && !hides_profiling) {
        record::warn("no_profiling",
                     "The driver refused to turn on profiling for a queue. Its "
                     "commands are counted as suspect, without a duration.");
      }
    }
  });
  return queue;
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int* code) {
  cl_command_queue handle = nullptr;
  create_and_note(handle, device, properties, [&](bool profiled) {
    return next.clCreateCommandQueue(context, device,
                                     properties | (profiled ? CL_QUEUE_PROFILING_ENABLE : 0), code);
  });
  return handle;
}

cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void* out,
                      size_t* bytes_out) {
  Queue* queue = find_queue(handle);
  if (queue != nullptr && name == CL_QUEUE_REFERENCE_COUNT) {
    queue->pending.harvest({Occasion::finish});  // on some drivers, events count
  }
  if (queue != nullptr && queue->own_properties && name == CL_QUEUE_PROPERTIES_ARRAY) {
    size_t bytes = 0;
    const cl_int code = next.clGetCommandQueueInfo(handle, name, 0, nullptr, &bytes);
    const std::span own(*queue->own_properties);
    return code != CL_SUCCESS ? code : answer(own.data(), own.size_bytes(), room, out, bytes_out);
  }
  const cl_int code = next.clGetCommandQueueInfo(handle, name, room, out, bytes_out);
  if (code == CL_SUCCESS && out != nullptr && name == CL_QUEUE_PROPERTIES && queue != nullptr &&
      queue->hides_profiling) {
    cl_command_queue_properties properties = 0;
    std::memcpy(&properties, out, sizeof properties);
    properties &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
    std::memcpy(out, &properties, sizeof properties);
  }
  return code;
}

cl_int release_queue(cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  // Before, so that the layer's events keep nothing alive; after, as some drivers wait in the call.
  const auto harvest = [&] {
    if (queue != nullptr) {
      queue->pending.harvest({Occasion::finish});
    }
  };
  harvest();
  if (queue != nullptr) {
    note_queue_release(*queue);  // now, as the address may be another queue's after the call
  }
  const cl_int code = next.clReleaseCommandQueue(handle);
  harvest();
  return code;
}

}  // namespace

cl_command_queue create_queue_with_list(CreateQueue real, cl_context context, cl_device_id device,
                                        const cl_queue_properties* properties, cl_int* code) {
  std::array<cl_queue_properties, 67> changed{};
  std::size_t length = 0;
  std::optional<std::size_t> flags_at;
  for (; properties != nullptr && properties[length] != 0; length += 2) {
    if (length + 5 > changed.size()) {
      return real(context, device, properties, code);
    }
    flags_at = properties[length] == CL_QUEUE_PROPERTIES ? length : flags_at;
    std::copy_n(properties + length, 2, &changed[length]);
  }
  const std::size_t at = flags_at.value_or(length);
  const cl_command_queue_properties asked = changed[at + 1];
  changed[at] = CL_QUEUE_PROPERTIES;
  changed[at + 1] |= CL_QUEUE_PROFILING_ENABLE;

  cl_command_queue handle = nullptr;
  Queue* queue = create_and_note(handle, device, asked, [&](bool profiled) {
    return real(context, device, profiled ? changed.data() : properties, code);
  });
  if (queue != nullptr && queue->hides_profiling) {
    capture::without_throwing([&] {
      queue->own_properties.emplace(properties,
                                    properties + (properties != nullptr ? length + 1 : 0));
    });
  }
  return handle;
}

void install_queue_hooks(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = [](auto... arguments) {
    return create_queue_with_list(next.clCreateCommandQueueWithProperties, arguments...);
  };
  table.clGetCommandQueueInfo = get_queue_info;
  table.clRetainCommandQueue = [](cl_command_queue handle) {
    if (Queue* queue = find_queue(handle)) {
      ++queue->references;
    }
    return next.clRetainCommandQueue(handle);
  };
  table.clReleaseCommandQueue = release_queue;
}

}  // namespace kernlap::opencl_agent
