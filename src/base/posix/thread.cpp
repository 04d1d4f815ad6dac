#include "base/thread.hpp"

#include <pthread.h>

#include <csignal>

namespace kernlap::base {

void with_signals_blocked(const std::function<void()>& start) {
  struct Mask {
    sigset_t before{};
    ~Mask() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } mask;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask.before);
  start();
}

void call_at_thread_end(void (*function)()) {
  static pthread_key_t key;
  static const bool have_key =
      pthread_key_create(&key, [](void* stored) { reinterpret_cast<void (*)()>(stored)(); }) == 0;
  if (have_key) {
    pthread_setspecific(key, reinterpret_cast<void*>(function));
  }
}

}  // namespace kernlap::base
