#include "backends/opencl/agent/callbacks.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <new>
#include <thread>

#include "backends/opencl/agent/poller.hpp"
#include "base/clock.hpp"
#include "capture/handle_table.hpp"
#include "capture/spin_lock.hpp"

namespace kernlap::opencl_agent {

/// The callbacks of the event at one address.
struct CallbackCounts {
  std::atomic<int> to_come = 0;
  std::atomic<int> running_under_lock = 0;
};

/// One callback of the program's. It is freed when it runs.
struct WrappedCallback {
  void (*run)(const WrappedCallback& wrapped);
  void (*function)();  ///< the program's, whose true type `run` knows
  void* data;
  void* handle = nullptr;  ///< of the event, buffer or context
  WrappedCallback* held_back_before = nullptr;

  // Only an event's callback has these.
  cl_int status = 0;
  Queue* queue = nullptr;
  CallbackCounts* counts = nullptr;
  bool tests_locking = false;  ///< the layer then holds a reference to the event for the test
};

namespace {

using namespace std::chrono_literals;
using EventCallback = void (*)(cl_event, cl_int, void*);

constinit capture::HandleTable<CallbackCounts*> callback_counts;
constinit capture::SpinLock callback_counts_lock;

constinit std::atomic<bool> program_uses_destructor_callbacks = false;

/// The event whose callback this thread is setting. The driver runs it at once if the event is past
/// that status, and this is then cleared.
KERNLAP_FAST_THREAD_LOCAL cl_event event_being_set = nullptr;

/// Runs `work` on a new thread, and waits for it until `limit`. Returns whether it ended in time.
/// Throws if there is no thread to be had.
template <class Work>
bool run_on_new_thread(Work work, std::chrono::nanoseconds limit) {
  const base::UndisturbedScope undisturbed;
  const auto is_done = std::make_shared<std::atomic<std::uint32_t>>(0);
  base::with_signals_blocked([&] {
    std::thread([work, is_done] {
      work();
      *is_done = 1;
      base::wake_all(*is_done);
    }).detach();
  });
  const std::int64_t deadline_ns = base::monotonic_ns() + limit.count();
  while (*is_done == 0 && base::monotonic_ns() < deadline_ns) {
    base::wait_on(*is_done, 0, 1ms);
  }
  return *is_done != 0;
}

/// From inside an event's callback: finds out whether another thread can ask about that event.
CallbackLocking test_locking(cl_event event) {
  const auto ask = [event] {
    const OwnDriverCalls own_calls;
    info<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    info<cl_ulong>(next.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    next.clReleaseEvent(event);
  };
  bool was_answered = false;
  capture::without_throwing([&] { was_answered = run_on_new_thread(ask, 50ms); });
  return was_answered ? CallbackLocking::unlocked : CallbackLocking::locked;
}

// The functions that call the program's callbacks have no local object with a destructor. A thread
// may end inside a callback, and the agent's private C++ runtime cannot take part in that
// unwinding.

void run_event_callback(const WrappedCallback& wrapped) {
  auto* event = static_cast<cl_event>(wrapped.handle);
  const bool is_being_set = event == event_being_set;
  event_being_set = is_being_set ? nullptr : event_being_set;
  std::atomic<CallbackLocking>& locking = *wrapped.queue->callback_locking;
  if (wrapped.tests_locking && !is_being_set) {
    locking = test_locking(event);
  }
  const bool is_unlocked = locking == CallbackLocking::unlocked && !is_being_set;
  wrapped.counts->running_under_lock += is_unlocked ? 0 : 1;
  --wrapped.counts->to_come;
  const ThreadContext outer = std::exchange(
      thread_context, is_unlocked ? ThreadContext::unlocked_callback : ThreadContext::callback);
  if (wrapped.status <= CL_COMPLETE) {
    // The program learns here that the work has ended, and may end at once.
    harvest_after_wait(*wrapped.queue, {.occasion = Occasion::wait, .ended = {&event, 1}});
  }
  reinterpret_cast<EventCallback>(wrapped.function)(event, wrapped.status, wrapped.data);
  thread_context = outer;
  wrapped.counts->running_under_lock -= is_unlocked ? 0 : 1;
}

template <class Handle>
void run_destructor_callback(const WrappedCallback& wrapped) {
  const ThreadContext outer = std::exchange(thread_context, ThreadContext::callback);
  reinterpret_cast<void (*)(Handle, void*)>(wrapped.function)(static_cast<Handle>(wrapped.handle),
                                                              wrapped.data);
  thread_context = outer;
}

void run_and_free(WrappedCallback* wrapped) {
  const WrappedCallback copy = *wrapped;
  delete wrapped;
  copy.run(copy);
}

/// Runs a list of callbacks that were held back, the earliest first.
void run_in_order(WrappedCallback* latest) {
  WrappedCallback* earliest = nullptr;
  while (latest != nullptr) {
    earliest = std::exchange(latest, std::exchange(latest->held_back_before, earliest));
  }
  while (earliest != nullptr) {
    auto* event = earliest->queue != nullptr ? static_cast<cl_event>(earliest->handle) : nullptr;
    run_and_free(std::exchange(earliest, earliest->held_back_before));
    if (event != nullptr) {
      next.clReleaseEvent(event);
    }
  }
}

/// Where the driver's call of any callback arrives.
void arrive(void* data, void* handle, cl_int status) {
  auto* wrapped = static_cast<WrappedCallback*>(data);
  if (__tsan_acquire != nullptr) {
    __tsan_acquire(wrapped);
  }
  wrapped->handle = handle;
  wrapped->status = status;
  if (thread_context != ThreadContext::own_calls) {
    run_and_free(wrapped);
    return;
  }
  if (wrapped->queue != nullptr) {
    next.clRetainEvent(static_cast<cl_event>(handle));
  }
  wrapped->held_back_before = std::exchange(callbacks_held_back, wrapped);
}

WrappedCallback* wrap_callback(const WrappedCallback& callback) {
  auto* wrapped = new (std::nothrow) WrappedCallback(callback);
  if (__tsan_release != nullptr && wrapped != nullptr) {
    __tsan_release(wrapped);
  }
  return wrapped;
}

/// Null without memory.
CallbackCounts* counts_for(cl_event event) {
  CallbackCounts* counts = callback_counts.find(event);
  if (counts == nullptr) {
    capture::without_throwing([&] {
      const std::lock_guard lock(callback_counts_lock);
      if (callback_counts.find(event) == nullptr) {
        callback_counts.store(event, new CallbackCounts);
      }
      counts = callback_counts.find(event);
    });
    program_uses_event_callbacks = true;
  }
  return counts;
}

cl_int set_event_callback(cl_event event, cl_int status, EventCallback callback, void* data) {
  Queue* queue = callback != nullptr ? queue_of(event) : nullptr;
  CallbackCounts* counts = queue != nullptr ? counts_for(event) : nullptr;
  if (counts == nullptr) {
    return next.clSetEventCallback(event, status, callback, data);
  }
  // If the event has ended, the callback runs inside this call, where nothing may be asked.
  if (status == CL_COMPLETE) {
    harvest_after_wait(*queue, {Occasion::wait});
  }
  CallbackLocking expected = CallbackLocking::unknown;
  const bool tests_locking =
      status == CL_COMPLETE &&
      queue->callback_locking->compare_exchange_strong(expected, CallbackLocking::being_tested);
  WrappedCallback* wrapped = wrap_callback({.run = run_event_callback,
                                            .function = reinterpret_cast<void (*)()>(callback),
                                            .data = data,
                                            .queue = queue,
                                            .counts = counts,
                                            .tests_locking = tests_locking});
  if (wrapped == nullptr) {
    return next.clSetEventCallback(event, status, callback, data);
  }
  if (tests_locking) {
    next.clRetainEvent(event);
  }
  ++counts->to_come;
  cl_event outer_event = std::exchange(event_being_set, event);
  const cl_int code = next.clSetEventCallback(
      event, status,
      [](cl_event ended, cl_int reached, void* passed) { arrive(passed, ended, reached); },
      wrapped);
  const bool has_run = std::exchange(event_being_set, outer_event) == nullptr;
  if (code != CL_SUCCESS && !has_run) {
    --counts->to_come;
    delete wrapped;
  }
  if (tests_locking && (has_run || code != CL_SUCCESS)) {  // a later callback must make the test
    *queue->callback_locking = CallbackLocking::unknown;
    const OwnDriverCalls own_calls;
    next.clReleaseEvent(event);
  }
  if (has_run && status == CL_COMPLETE) {
    harvest_after_wait(*queue, {.occasion = Occasion::wait, .ended = {&event, 1}});
  }
  return code;
}

template <auto Entry, class Handle>
cl_int set_destructor_callback(Handle handle, void (*callback)(Handle, void*), void* data) {
  WrappedCallback* wrapped =
      callback != nullptr ? wrap_callback({.run = run_destructor_callback<Handle>,
                                           .function = reinterpret_cast<void (*)()>(callback),
                                           .data = data})
                          : nullptr;
  if (wrapped == nullptr) {
    return (next.*Entry)(handle, callback, data);
  }
  program_uses_destructor_callbacks = true;
  const cl_int code = (next.*Entry)(
      handle, [](Handle destroyed, void* passed) { arrive(passed, destroyed, 0); }, wrapped);
  if (code != CL_SUCCESS) {
    delete wrapped;
  }
  return code;
}

}  // namespace

void let_go_of_ended_commands() {
  if (program_uses_destructor_callbacks.load(std::memory_order_relaxed)) {
    harvest_what_has_ended();
  }
}

void run_held_back_callbacks() noexcept {
  WrappedCallback* latest = std::exchange(callbacks_held_back, nullptr);
  bool is_handed_over = false;
  if (thread_context == ThreadContext::program) {
    // Alone, they might have run before the program's call returned, so they get a moment for that.
    // They may also need a lock that this thread holds, so they do not get more.
    capture::without_throwing([&] {
      run_on_new_thread([latest] { run_in_order(latest); }, 5ms);
      is_handed_over = true;
    });
  }
  if (!is_handed_over) {
    run_in_order(latest);
  }
}

CallbackState look_up_callback_state(cl_event event) {
  const CallbackCounts* counts = callback_counts.find(event);
  if (counts == nullptr) {
    return CallbackState::none;
  }
  // In this order, because a callback is counted as running before it ceases to be to come.
  const bool is_to_come = counts->to_come != 0;
  if (counts->running_under_lock != 0) {
    return CallbackState::running_under_lock;
  }
  return is_to_come ? CallbackState::to_come : CallbackState::none;
}

void forget_callback_lock() {
  callback_counts_lock.unlock();
}

void install_callback_hooks(cl_icd_dispatch& table) {
  table.clSetEventCallback = set_event_callback;
  table.clSetMemObjectDestructorCallback =
      set_destructor_callback<&cl_icd_dispatch::clSetMemObjectDestructorCallback>;
  table.clSetContextDestructorCallback =
      set_destructor_callback<&cl_icd_dispatch::clSetContextDestructorCallback>;
}

}  // namespace kernlap::opencl_agent
