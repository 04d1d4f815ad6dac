#include "backends/hip/agent/calling_thread.hpp"

#include <algorithm>
#include <utility>

namespace kernlap::hip_agent {
namespace {

constinit std::atomic<CallingThread*> newest_thread = nullptr;

CallingThread* reuse_or_make_thread() {
  for (CallingThread* thread = newest_thread; thread != nullptr; thread = thread->older) {
    if (!thread->has_a_thread.exchange(true)) {
      thread->function = nullptr;
      thread->device = -1;
      thread->roctx_zones = {};
      return thread;
    }
  }
  auto* made = new CallingThread{.older = newest_thread};
  while (!newest_thread.compare_exchange_weak(made->older, made)) {
  }
  return made;
}

void give_calling_thread_back() {
  if (CallingThread* thread = std::exchange(calling_thread, nullptr)) {
    thread->has_a_thread = false;
  }
}

}  // namespace

CallingThread* add_calling_thread() {
  return capture::unnoticed([] {
    calling_thread = reuse_or_make_thread();
    base::call_at_thread_end(give_calling_thread_back);
    return calling_thread;
  });
}

Tally sum_up_threads() {
  Tally sum;
  for (const CallingThread* thread = newest_thread; thread != nullptr; thread = thread->older) {
    sum.launches += thread->tally.launches;
    sum.other_commands += thread->tally.other_commands;
    sum.latest_call = std::max(sum.latest_call, thread->tally.latest_call.load());
  }
  return sum;
}

}  // namespace kernlap::hip_agent
