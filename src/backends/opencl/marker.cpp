#include <fmt/core.h>

#include <memory>

#include "backends/opencl/loader.hpp"
#include "base/clock.hpp"
#include "kernlap/error.hpp"
#include "kernlap/opencl.hpp"
#include "library/event.hpp"

namespace kernlap::opencl {
namespace {

/// The properties of a queue that keeps times. Throws Error for any other.
cl_command_queue_properties properties_of_profiled(Queue queue) {
  if (queue == nullptr) {
    throw Error("the OpenCL queue is null");
  }
  const auto properties = opencl_info<cl_command_queue_properties>(loader().clGetCommandQueueInfo,
                                                                   queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_PROFILING_ENABLE) == 0) {
    throw Error(
        "this OpenCL queue keeps no times; create it with the property CL_QUEUE_PROFILING_ENABLE");
  }
  return properties;
}

/// No clock reads as little as 10 µs once a context and a queue have been made. rusticl counts its
/// stamps 0, 1, 2, 3, and other drivers answer 0 or all ones.
bool can_be_a_time(cl_ulong stamp_ns) {
  return stamp_ns > 10'000 && stamp_ns != ~cl_ulong{0};
}

/// One stamp of an OpenCL event.
class OpenclEvent final : public detail::Event {
 public:
  enum class Stamp {
    end_of_marker,  ///< of a marker or barrier that kernlap has enqueued
    start_of_command,
    end_of_command,
  };

  /// Takes over one reference to `event`.
  OpenclEvent(Queue queue, cl_event event, Stamp stamp)
      : queue_(queue), event_(event), stamp_(stamp) {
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
    return is_complete();
  }

  void submit() const override { api_.clFlush(queue_); }

  [[nodiscard]] std::string place() const override {
    return fmt::format("the OpenCL device \"{}\" at {}",
                       opencl_device_text(device(), CL_DEVICE_NAME),
                       static_cast<const void*>(device()));
  }

  [[nodiscard]] Duration since(const detail::Event& start) const override {
    const auto& first = static_cast<const OpenclEvent&>(start);
    require_common_order(first);
    synchronize();
    first.synchronize();
    return time_since(first);
  }

  [[nodiscard]] std::optional<Duration> since_if_reached(
      const detail::Event& start) const override {
    const auto& first = static_cast<const OpenclEvent&>(start);
    require_common_order(first);
    if (!has_stamps() || !first.has_stamps()) {
      return std::nullopt;
    }
    return time_since(first);
  }

 private:
  [[nodiscard]] bool shares_clock_with(const detail::Event& start) const override {
    const auto& other = static_cast<const OpenclEvent&>(start);
    return other.queue_ == queue_ || other.root_device() == root_device();
  }

  [[nodiscard]] bool is_marker() const { return stamp_ == Stamp::end_of_marker; }

  /// A driver stamps a marker when it gets round to it. Only the marker's own queue waits for that,
  /// so another queue's work may have begun, or even ended, before the stamp was taken.
  void require_common_order(const OpenclEvent& other) const {
    if (other.queue_ != queue_ && (is_marker() || other.is_marker())) {
      throw Error(
          "cannot measure between markers on two OpenCL queues: a marker is in order only with the "
          "work of its own queue. Place both on one queue, or use the commands' own events, "
          "through start_of() and end_of()");
    }
  }

  [[nodiscard]] bool is_complete() const {
    const auto status =
        opencl_info<cl_int>(api_.clGetEventInfo, event_, CL_EVENT_COMMAND_EXECUTION_STATUS);
    check_opencl(std::min(status, CL_SUCCESS), "the work before a marker");
    return status == CL_COMPLETE;
  }

  /// Some drivers submit work when they are asked for the status of an unfinished event, so this
  /// asks for a stamp first. That alone would not do, as others give stamps at any time.
  [[nodiscard]] bool has_stamps() const {
    cl_ulong value = 0;
    return api_.clGetEventProfilingInfo(event_, CL_PROFILING_COMMAND_END, sizeof value, &value,
                                        nullptr) != CL_PROFILING_INFO_NOT_AVAILABLE &&
           is_complete();
  }

  /// Both events are complete.
  [[nodiscard]] Duration time_since(const OpenclEvent& first) const {
    const std::optional<cl_ulong> from = first.time_ns();
    const std::optional<cl_ulong> to = time_ns();
    if (from && to && (from != to || !is_frozen_with(first))) {
      return Duration(static_cast<std::int64_t>(*to - *from));
    }
    if (is_marker() || first.is_marker()) {
      throw Error(
          fmt::format("the time is unavailable: the driver of {} gives markers no usable stamps; "
                      "use a KernelInstrument, or a cpu::Timer around clFinish",
                      place()));
    }
    throw Error(
        fmt::format("the time is unavailable: the driver of {} gave the command stamps that cannot "
                    "be true; use a cpu::Timer around clFinish",
                    place()));
  }

  /// Empty if the driver's stamps cannot be true.
  [[nodiscard]] std::optional<cl_ulong> time_ns() const {
    const cl_ulong end = read_stamp(CL_PROFILING_COMMAND_END);
    // Some drivers give a marker no start.
    const cl_ulong start = is_marker() ? end : read_stamp(CL_PROFILING_COMMAND_START);
    if (!can_be_a_time(start) || !can_be_a_time(end) || end < start) {
      return std::nullopt;
    }
    return stamp_ == Stamp::start_of_command ? start : end;
  }

  /// 0 if the driver gives none.
  [[nodiscard]] cl_ulong read_stamp(cl_profiling_info which) const {
    cl_ulong value = 0;
    return api_.clGetEventProfilingInfo(event_, which, sizeof value, &value, nullptr) == CL_SUCCESS
               ? value
               : 0;
  }

  /// For two events with equal times: whether that is because the driver's clock stands still.
  [[nodiscard]] bool is_frozen_with(const OpenclEvent& other) const {
    const cl_ulong queued = read_stamp(CL_PROFILING_COMMAND_QUEUED);
    if (!is_marker() || !other.is_marker()) {
      return queued == read_stamp(CL_PROFILING_COMMAND_END);
    }
    // Two markers may well end together, but they were not queued together.
    const auto resolution_ns =
        opencl_info<size_t>(api_.clGetDeviceInfo, device(), CL_DEVICE_PROFILING_TIMER_RESOLUTION);
    return queued == other.read_stamp(CL_PROFILING_COMMAND_QUEUED) &&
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

  const cl_icd_dispatch& api_ = loader();
  Queue queue_;
  cl_event event_;
  Stamp stamp_;
  std::int64_t placed_ns_ = base::monotonic_ns();
};

/// With no wait list, both a marker and a barrier wait for all earlier commands of their queue. But
/// an out-of-order queue lets later commands overtake a marker, whose stamp then splits nothing.
Marker enqueue_marker(Queue queue, cl_command_queue_properties properties) {
  const cl_icd_dispatch& api = loader();
  cl_event event = nullptr;
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    check_opencl(api.clEnqueueBarrierWithWaitList(queue, 0, nullptr, &event),
                 "clEnqueueBarrierWithWaitList");
  } else {
    check_opencl(api.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event),
                 "clEnqueueMarkerWithWaitList");
  }
  return Marker(std::make_shared<OpenclEvent>(queue, event, OpenclEvent::Stamp::end_of_marker));
}

Marker marker_of_command(Event command, OpenclEvent::Stamp stamp) {
  if (command == nullptr) {
    throw Error("the OpenCL event is null");
  }
  const cl_icd_dispatch& api = loader();
  auto* queue = opencl_info<Queue>(api.clGetEventInfo, command, CL_EVENT_COMMAND_QUEUE);
  if (queue == nullptr) {
    throw Error("an OpenCL user event has no times; pass the event of a command");
  }
  properties_of_profiled(queue);
  check_opencl(api.clRetainEvent(command), "clRetainEvent");
  return Marker(std::make_shared<OpenclEvent>(queue, command, stamp));
}

std::function<Marker()> marker_source(Queue queue) {
  const cl_command_queue_properties properties = properties_of_profiled(queue);
  check_opencl(loader().clRetainCommandQueue(queue), "clRetainCommandQueue");
  const std::shared_ptr<_cl_command_queue> retained(queue, loader().clReleaseCommandQueue);
  return [retained, properties] { return enqueue_marker(retained.get(), properties); };
}

}  // namespace

Marker mark(Queue queue) {
  return enqueue_marker(queue, properties_of_profiled(queue));
}

Marker start_of(Event command) {
  return marker_of_command(command, OpenclEvent::Stamp::start_of_command);
}

Marker end_of(Event command) {
  return marker_of_command(command, OpenclEvent::Stamp::end_of_command);
}

Timer::Timer(Queue queue, std::string label)
    : kernlap::Timer(marker_source(queue), std::move(label)) {}

}  // namespace kernlap::opencl
