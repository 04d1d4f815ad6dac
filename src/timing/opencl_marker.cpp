#include <fmt/core.h>

#include <memory>

#include "kernlap/error.hpp"
#include "kernlap/opencl.hpp"
#include "platform/clock.hpp"
#include "timing/event.hpp"
#include "timing/opencl_loader.hpp"

namespace kernlap::opencl {
namespace {

using timing::check_opencl;
using timing::opencl_info;

void require_profiling(Queue queue) {
  if (queue == nullptr) {
    throw Error("the OpenCL queue is null");
  }
  const auto properties = opencl_info<cl_command_queue_properties>(
      timing::opencl().clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_PROFILING_ENABLE) == 0) {
    throw Error(
        "this OpenCL queue keeps no times; create it with the property CL_QUEUE_PROFILING_ENABLE");
  }
}

class OpenclEvent final : public detail::Event {
 public:
  explicit OpenclEvent(Queue queue) : queue_(queue) {
    // With no wait list, a marker waits for everything before it, on any queue.
    check_opencl(api_.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event_),
                 "clEnqueueMarkerWithWaitList");
    api_.clRetainCommandQueue(queue_);
  }
  ~OpenclEvent() override {
    api_.clReleaseEvent(event_);
    api_.clReleaseCommandQueue(queue_);
  }

  void synchronize() const override {
    check_opencl(api_.clWaitForEvents(1, &event_), "waiting for a marker");
  }

  [[nodiscard]] bool ready() const override {
    check_opencl(api_.clFlush(queue_), "clFlush");  // or a driver may never start
    const auto status =
        opencl_info<cl_int>(api_.clGetEventInfo, event_, CL_EVENT_COMMAND_EXECUTION_STATUS);
    check_opencl(std::min(status, CL_SUCCESS), "the work before a marker");
    return status == CL_COMPLETE;
  }

  [[nodiscard]] std::string place() const override {
    return fmt::format("the OpenCL device \"{}\" at {}",
                       timing::opencl_device_text(device(), CL_DEVICE_NAME),
                       static_cast<const void*>(device()));
  }

  [[nodiscard]] bool shares_clock_with(const Event& start) const override {
    const auto& other = static_cast<const OpenclEvent&>(start);
    return other.queue_ == queue_ || other.root_device() == root_device();
  }

  [[nodiscard]] Duration since(const Event& start) const override {
    const auto& first = static_cast<const OpenclEvent&>(start);
    synchronize();
    first.synchronize();
    const cl_ulong from = first.stamp(CL_PROFILING_COMMAND_END);
    const cl_ulong to = stamp(CL_PROFILING_COMMAND_END);
    // rusticl counts its stamps 0, 1, 2, 3, and others answer 0 or all ones.
    const auto is_time = [](cl_ulong value) { return value > 16 && value != ~cl_ulong{0}; };
    if (!is_time(from) || !is_time(to) || (from == to && is_frozen_with(first))) {
      throw Error(
          fmt::format("the time is unavailable: the driver of {} gives markers no usable stamps; "
                      "use a KernelInstrument, or a cpu::Timer around clFinish",
                      place()));
    }
    return Duration(static_cast<std::int64_t>(to - from));
  }

 private:
  [[nodiscard]] cl_ulong stamp(cl_profiling_info which) const {
    cl_ulong value = 0;
    return api_.clGetEventProfilingInfo(event_, which, sizeof value, &value, nullptr) == CL_SUCCESS
               ? value
               : 0;
  }

  /// Two markers may well end together, but they were not queued together.
  [[nodiscard]] bool is_frozen_with(const OpenclEvent& other) const {
    const auto resolution_ns =
        opencl_info<size_t>(api_.clGetDeviceInfo, device(), CL_DEVICE_PROFILING_TIMER_RESOLUTION);
    return stamp(CL_PROFILING_COMMAND_QUEUED) == other.stamp(CL_PROFILING_COMMAND_QUEUED) &&
           static_cast<size_t>(std::abs(placed_ns_ - other.placed_ns_)) > 2 * resolution_ns;
  }

  [[nodiscard]] cl_device_id device() const {
    return opencl_info<cl_device_id>(api_.clGetCommandQueueInfo, queue_, CL_QUEUE_DEVICE);
  }

  [[nodiscard]] cl_device_id root_device() const {
    cl_device_id root = nullptr;
    for (cl_device_id parent = device(); parent != nullptr && parent != root;) {
      root = std::exchange(parent, nullptr);
      api_.clGetDeviceInfo(root, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, nullptr);
    }
    return root;
  }

  const cl_icd_dispatch& api_ = timing::opencl();
  Queue queue_;
  cl_event event_ = nullptr;
  std::int64_t placed_ns_ = platform::monotonic_ns();
};

std::function<Marker()> marker_source(Queue queue) {
  require_profiling(queue);
  check_opencl(timing::opencl().clRetainCommandQueue(queue), "clRetainCommandQueue");
  const std::shared_ptr<_cl_command_queue> retained(queue, timing::opencl().clReleaseCommandQueue);
  return [retained] { return Marker(new OpenclEvent(retained.get())); };
}

}  // namespace

Marker mark(Queue queue) {
  require_profiling(queue);
  return Marker(new OpenclEvent(queue));
}

Timer::Timer(Queue queue, std::string label)
    : kernlap::Timer(marker_source(queue), std::move(label)) {}

}  // namespace kernlap::opencl
