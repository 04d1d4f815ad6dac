// Gives each thread a piece of an agent's state that is too large to be thread_local. An agent's
// thread-local variables come out of a reserve of about 1.6 KiB, which all libraries that are
// opened late must share.
#pragma once

#include <new>
#include <utility>

#include "base/thread.hpp"
#include "base/undisturbed.hpp"

namespace kernlap::capture {

/// Null without memory. The state is deleted when its thread ends, so an agent may use only one
/// type here, and must not use base::call_at_thread_end() besides.
template <class State>
State* per_thread() {
  KERNLAP_FAST_THREAD_LOCAL static State* state = nullptr;
  if (state == nullptr) [[unlikely]] {
    const base::UndisturbedScope undisturbed;
    state = new (std::nothrow) State;
    base::call_at_thread_end([] { delete std::exchange(state, nullptr); });
  }
  return state;
}

}  // namespace kernlap::capture
