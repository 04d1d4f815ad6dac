// The scripted driver's queues and events.
#include "scripted_opencl.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <limits>
#include <mutex>
#include <random>
#include <span>
#include <thread>
#include <utility>

struct _cl_event : scripted::Object {
  cl_command_queue queue = nullptr;  ///< none for a user event
  bool is_profiled = false;
  scripted::Fault fault = scripted::Fault::none;
  std::int64_t duration_ns = 0;
  std::vector<cl_event> waits_for;
  cl_mem holds = nullptr;
  std::atomic<std::function<void()>*> late_callback = nullptr;
  std::array<cl_ulong, 4> stamps{};
  std::atomic<std::int64_t> end_ns = std::numeric_limits<std::int64_t>::max();  ///< 0 once past
};

namespace scripted {
namespace {

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
std::mutex& lock = *new std::mutex;
std::vector<cl_event>& blocked = *new std::vector<cl_event>;
std::atomic<std::int64_t> live_events = 0;
const bool counts_events = setting("leaks") != 0;
const bool counts_nagging = setting("nagging") != 0;
std::atomic<int> questions_about_unfinished = 0;
const std::int64_t callback_delay_ns = setting("late_callbacks");
const bool recycles_queues = setting("recycle") != 0;
std::atomic<cl_command_queue> released_queue = nullptr;
const bool is_frozen = setting("frozen") != 0;
const double drift = static_cast<double>(setting("drift")) / 1e6;
const std::int64_t noise_ns = setting("noise");
const std::int64_t loaded_ns = host_ns();
std::atomic<std::int64_t> offset_ns = setting("offset");

[[gnu::destructor]] void report_leaks() {
  if (counts_events) {
    std::printf("live events: %lld\n", static_cast<long long>(live_events));
  }
  if (counts_nagging) {
    std::printf("asked about unfinished events: %d\n", questions_about_unfinished.load());
  }
}

template <class Handle>
Handle* created(cl_int* code) {
  if (code != nullptr) {
    *code = CL_SUCCESS;
  }
  if constexpr (std::is_same_v<Handle, _cl_event>) {
    if (counts_events) {
      ++live_events;
    }
  }
  return new Handle;
}

constexpr auto retain = [](auto* object) {
  ++object->references;
  return CL_SUCCESS;
};

cl_int release_buffer(cl_mem buffer) {
  if (buffer != nullptr && --buffer->references == 0) {
    if (buffer->on_destruction != nullptr) {
      buffer->on_destruction(buffer, buffer->destruction_data);
    }
    delete buffer;
  }
  return CL_SUCCESS;
}

constexpr auto release = []<class Handle>(Handle* object) {
  if (--object->references == 0) {
    if (std::is_same_v<Handle, _cl_event> && counts_events) {
      --live_events;
    }
    if constexpr (std::is_same_v<Handle, _cl_event>) {
      release_buffer(object->holds);
    }
    // A queue's events, and commands that are blocked, still point at it.
    if constexpr (std::is_same_v<Handle, _cl_command_queue>) {
      released_queue = object;
    } else {
      delete object;
    }
  }
  return CL_SUCCESS;
};

void set_stamps(_cl_event& event, std::int64_t start_ns) {
  const cl_ulong start = device_ns(start_ns);
  event.stamps = {event.stamps[0], event.stamps[0], start, device_ns(start_ns + event.duration_ns)};
  if (is_frozen) {
    event.stamps = {1000, 2000, 3000, 4000};
  } else if (event.fault == Fault::end_before_start) {
    event.stamps[3] = start - 700;
  } else if (event.fault == Fault::zero_stamps || event.fault == Fault::all_ones) {
    event.stamps.fill(event.fault == Fault::zero_stamps ? 0 : ~cl_ulong{0});
  } else if (event.fault == Fault::ancient_start) {
    event.stamps[2] -= 5'000'000'000;
  }
}

/// With the lock held. False if the command must go on waiting.
bool try_to_start(_cl_event& event, bool follows_blocked, std::int64_t now_ns) {
  const bool in_order = (event.queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  std::int64_t start_ns = std::max(now_ns, in_order ? event.queue->busy_until_ns : 0);
  for (cl_event other : event.waits_for) {
    start_ns = std::max(start_ns, other->end_ns.load());
  }
  if (start_ns == never || (in_order && follows_blocked)) {
    return false;
  }
  std::ranges::for_each(event.waits_for, release);
  set_stamps(event, start_ns);
  const std::int64_t end_ns = start_ns + event.duration_ns;
  event.queue->busy_until_ns = std::max(event.queue->busy_until_ns, end_ns);
  event.end_ns.store(end_ns == now_ns ? 0 : end_ns, std::memory_order_release);
  return true;
}

void sleep_until(std::int64_t end_ns) {
  for (std::int64_t left_ns = 0; end_ns != 0 && (left_ns = end_ns - host_ns()) > 0;) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(
        left_ns > 100'000 ? std::min<std::int64_t>(left_ns, 1'000'000) - 70'000 : 0));
  }
}

cl_int wait_for(cl_event event) {
  while (event->end_ns == never) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  sleep_until(event->end_ns);
  return event->fault == Fault::error_status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                             : CL_SUCCESS;
}

cl_int submit(cl_command_queue queue, std::int64_t duration_ns, Fault fault, cl_uint count,
              const cl_event* waits, cl_event* out) {
  if (fault == Fault::refuse) {
    return CL_OUT_OF_RESOURCES;
  }
  const std::lock_guard guard(lock);
  if (fault == Fault::jump_clock) {
    offset_ns += 86'400'000'000'000;
  }
  const std::int64_t now_ns = host_ns();
  if (out == nullptr && count == 0 && duration_ns == 0) {
    return CL_SUCCESS;
  }
  auto* event = created<_cl_event>(nullptr);
  event->queue = queue;
  event->is_profiled = (queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  event->fault = fault;
  event->duration_ns = duration_ns;
  event->stamps[0] = device_ns(now_ns);
  event->waits_for.assign(waits, waits + count);
  std::ranges::for_each(event->waits_for, retain);
  if (!try_to_start(*event, queue->blocked != 0, now_ns)) {
    ++queue->blocked;
    retain(event);
    blocked.push_back(event);
  }
  if (out != nullptr) {
    *out = event;
  } else {
    release(event);
  }
  return CL_SUCCESS;
}

cl_int set_user_event(cl_event event, cl_int /*status*/) {
  const std::lock_guard guard(lock);
  event->end_ns = 0;
  std::vector<cl_command_queue> stuck;
  std::erase_if(blocked, [&](cl_event command) {
    const bool follows = std::ranges::count(stuck, command->queue) != 0;
    if (try_to_start(*command, follows, host_ns())) {
      --command->queue->blocked;
      release(command);
      return true;
    }
    stuck.resize(stuck.size() + (follows ? 0 : 1), command->queue);
    return false;
  });
  return CL_SUCCESS;
}

cl_int finish(cl_command_queue queue) {
  while (queue->blocked != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::unique_lock guard(lock);
  const std::int64_t end_ns = queue->busy_until_ns;
  guard.unlock();
  sleep_until(end_ns);
  return CL_SUCCESS;
}

cl_int status_of(cl_event event) {
  const std::int64_t end_ns = event->end_ns.load(std::memory_order_acquire);
  if (end_ns != 0 && end_ns > host_ns()) {
    return end_ns == never ? CL_QUEUED : CL_RUNNING;
  }
  return event->fault == Fault::error_status ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
}

void run_late_callback(cl_event event) {
  if (callback_delay_ns != 0 && status_of(event) <= CL_COMPLETE) {
    if (const std::unique_ptr<std::function<void()>> call(event->late_callback.exchange(nullptr));
        call) {
      (*call)();
    }
  }
}

cl_int answer_status(cl_event event, const Answer& answer) {
  run_late_callback(event);
  const cl_int status = status_of(event);
  if (counts_nagging && status > CL_COMPLETE) {
    ++questions_about_unfinished;
  }
  return answer(status);
}

cl_int set_callback(cl_event event, cl_int /*status*/, void (*callback)(cl_event, cl_int, void*),
                    void* data) {
  retain(event);
  const auto call = [=] { callback(event, status_of(event), data); };
  if (callback_delay_ns != 0) {
    event->late_callback = new std::function<void()>(call);
    std::thread([=] {
      pthread_setname_np(pthread_self(), "driver");
      wait_for(event);
      std::this_thread::sleep_for(std::chrono::nanoseconds(callback_delay_ns));
      run_late_callback(event);
      release(event);
    }).detach();
    return CL_SUCCESS;
  }
  const auto call_when_ended = [=] {
    wait_for(event);
    call();
    release(event);
  };
  status_of(event) <= CL_COMPLETE ? call_when_ended() : std::thread(call_when_ended).detach();
  return CL_SUCCESS;
}

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* /*pattern*/,
                   size_t /*pattern_bytes*/, size_t /*offset*/, size_t bytes, cl_uint count,
                   const cl_event* waits, cl_event* out) {
  const cl_int code =
      submit(queue, static_cast<std::int64_t>(bytes), Fault::none, count, waits, out);
  if (out != nullptr) {
    retain(buffer);
    (*out)->holds = buffer;
  }
  return code;
}

void add_events(cl_icd_dispatch& table) {
  table.clCreateUserEvent = [](cl_context, cl_int* code) { return created<_cl_event>(code); };
  table.clSetUserEventStatus = set_user_event;
  table.clRetainEvent = retain;
  table.clReleaseEvent = release;
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    cl_int code = CL_SUCCESS;
    for (cl_event event : std::span(events, count)) {
      code = std::min(code, wait_for(event));
    }
    return code;
  };
  table.clGetEventInfo = [](cl_event event, cl_event_info name, auto... rest) {
    const Answer answer{rest...};
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
      return answer_status(event, answer);
    }
    return name == CL_EVENT_COMMAND_QUEUE
               ? answer(event->queue)
               : (name == CL_EVENT_REFERENCE_COUNT ? answer(event->references.load())
                                                   : CL_INVALID_VALUE);
  };
  table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info name, auto... rest) {
    run_late_callback(event);
    return event->is_profiled && status_of(event) == CL_COMPLETE
               ? Answer{rest...}(event->stamps.at(std::min(name - CL_PROFILING_COMMAND_QUEUED, 3U)))
               : CL_PROFILING_INFO_NOT_AVAILABLE;
  };
  table.clSetEventCallback = set_callback;
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int* code) {
  auto* queue = created<_cl_command_queue>(code);
  if (cl_command_queue released = recycles_queues ? released_queue.exchange(nullptr) : nullptr) {
    delete std::exchange(queue, released);
    queue->references = 1;
  }
  queue->context = context;
  queue->device = device;
  queue->properties = properties;
  return queue;
}

void add_queues(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = create_queue;
  table.clCreateCommandQueueWithProperties = [](cl_context context, cl_device_id device,
                                                const cl_queue_properties* list, cl_int* code) {
    return create_queue(context, device,
                        list != nullptr && list[0] == CL_QUEUE_PROPERTIES ? list[1] : 0, code);
  };
  table.clRetainCommandQueue = retain;
  table.clReleaseCommandQueue = release;
  table.clFinish = finish;
  table.clFlush = [](cl_command_queue) { return CL_SUCCESS; };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint,
                                    const size_t*, const size_t*, const size_t*, auto... rest) {
    std::int64_t duration_ns = kernel->duration_ns;
    if (noise_ns != 0) {
      thread_local std::mt19937_64 random(setting("seed"));
      duration_ns += static_cast<std::int64_t>(
          std::normal_distribution<double>(0, static_cast<double>(noise_ns))(random));
    }
    return submit(queue, std::max<std::int64_t>(duration_ns, 0), kernel->fault, rest...);
  };
  table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, auto... rest) {
    static const Fault fault = setting("markers", 1) != 0 ? Fault::none : Fault::zero_stamps;
    return submit(queue, 0, fault, rest...);
  };
  table.clEnqueueBarrierWithWaitList = table.clEnqueueMarkerWithWaitList;
  // A byte takes a nanosecond.
  const auto transfer = [](cl_command_queue queue, cl_mem, cl_bool blocks, size_t, size_t bytes,
                           auto, auto... rest) {
    const cl_int code = submit(queue, static_cast<std::int64_t>(bytes), Fault::none, rest...);
    return blocks != CL_FALSE ? finish(queue) : code;
  };
  table.clEnqueueReadBuffer = transfer;
  table.clEnqueueWriteBuffer = transfer;
  table.clEnqueueFillBuffer = fill_buffer;
}

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  add_information(table);
  add_events(table);
  add_queues(table);
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* code) {
    return created<_cl_context>(code);
  };
  table.clCreateBuffer = [](auto, auto, auto, auto, cl_int* code) {
    return created<_cl_mem>(code);
  };
  table.clCreateProgramWithSource = [](auto, auto, auto, auto, cl_int* code) {
    return created<_cl_program>(code);
  };
  table.clBuildProgram = [](auto...) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(setting("build")));
    return CL_SUCCESS;
  };
  table.clCreateKernel = [](cl_program, const char* name, cl_int* code) {
    auto* kernel = created<_cl_kernel>(code);
    kernel->name = name;
    return kernel;
  };
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
    if (index < 2 && bytes == sizeof(std::int64_t)) {
      std::memcpy(index == 0 ? static_cast<void*>(&kernel->duration_ns) : &kernel->fault, value,
                  bytes);
    }
    return CL_SUCCESS;
  };
  table.clRetainKernel = retain;
  table.clRetainContext = retain;
  table.clReleaseKernel = release;
  table.clReleaseContext = release;
  table.clReleaseProgram = release;
  table.clReleaseMemObject = release_buffer;
  table.clSetMemObjectDestructorCallback = [](cl_mem buffer, auto callback, void* data) {
    buffer->on_destruction = callback;
    buffer->destruction_data = data;
    return CL_SUCCESS;
  };
  return table;
}

}  // namespace

const cl_icd_dispatch dispatch = make_table();

cl_ulong device_ns(std::int64_t host_ns) {
  return static_cast<cl_ulong>(
      host_ns + offset_ns.load(std::memory_order_relaxed) +
      static_cast<std::int64_t>(drift * static_cast<double>(host_ns - loaded_ns)));
}

}  // namespace scripted
