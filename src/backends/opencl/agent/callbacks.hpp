// Keeps the program's callbacks where they would run without kernlap.
//
// Asking a driver about an event is not passive. Some drivers run the event's due callbacks on the
// thread that asks, and some hold the event's lock while a callback runs. Releasing an event can
// run the destructor callback of a buffer or a context. So the layer wraps every callback, and
// keeps three rules:
//
// 1. It asks nothing about an event while one of its callbacks is still to come.
// 2. Inside a callback, it asks only a driver that is known to hold no lock there.
// 3. If one of its own calls sets off a callback all the same, that callback is moved to another
//    thread, just as if the driver had run it there.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "backends/opencl/agent/layer.hpp"
#include "base/thread.hpp"

namespace kernlap::opencl_agent {

/// Whether a platform holds an event's lock while it runs the event's callbacks.
enum class CallbackLocking : std::uint8_t { unknown, being_tested, unlocked, locked };

/// What a thread is in the middle of, as far as it limits the layer's own calls of the driver.
enum class ThreadContext : std::uint8_t {
  program,
  own_calls,
  unlocked_callback,
  callback,  ///< the driver may hold a lock
};
KERNLAP_FAST_THREAD_LOCAL inline ThreadContext thread_context = ThreadContext::program;

struct WrappedCallback;
/// The callbacks that this thread's own calls have set off, the latest first.
KERNLAP_FAST_THREAD_LOCAL inline WrappedCallback* callbacks_held_back = nullptr;
void run_held_back_callbacks() noexcept;

/// Marks the layer's own calls of the driver. No lock of the layer's may be held when it ends.
class OwnDriverCalls {
 public:
  OwnDriverCalls() : outer_(std::exchange(thread_context, ThreadContext::own_calls)) {}
  OwnDriverCalls(const OwnDriverCalls&) = delete;
  OwnDriverCalls& operator=(const OwnDriverCalls&) = delete;
  ~OwnDriverCalls() {
    thread_context = outer_;
    if (callbacks_held_back != nullptr && outer_ != ThreadContext::own_calls) [[unlikely]] {
      run_held_back_callbacks();
    }
  }

 private:
  ThreadContext outer_;
};

enum class CallbackState : std::uint8_t { none, to_come, running_under_lock };

inline constinit std::atomic<bool> program_uses_event_callbacks = false;
CallbackState look_up_callback_state(cl_event event);

/// It takes no lock.
inline CallbackState callback_state(cl_event event) {
  return program_uses_event_callbacks.load(std::memory_order_relaxed)
             ? look_up_callback_state(event)
             : CallbackState::none;
}

/// In a forked child.
void forget_callback_lock();

/// Call it before the program releases a buffer. An event that the layer holds can keep the buffer
/// alive, and its destructor callback would then not run in the program's own call, as it does
/// alone.
void let_go_of_ended_commands();

}  // namespace kernlap::opencl_agent
