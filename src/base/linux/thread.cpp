#include "base/thread.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/undisturbed.hpp"

namespace kernlap::base {

std::int64_t thread_id() {
  return syscall(SYS_gettid);
}

std::string thread_name() {
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return name.data();
}

bool start_background_thread(const char* name, void (*run)()) {
  const UndisturbedScope undisturbed;
  const auto enter = [](void* function) -> void* {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_t thread{};
  bool started = false;
  const auto create = [&] {
    started = pthread_create(&thread, nullptr, enter, reinterpret_cast<void*>(run)) == 0;
  };
  with_signals_blocked(std::ref(create));
  if (started) {
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  }
  return started;
}

void wait_on(std::atomic<std::uint32_t>& word, std::uint32_t expected,
             std::chrono::nanoseconds limit) {
  constexpr std::int64_t second_ns = 1'000'000'000;
  const timespec timeout{limit.count() / second_ns, limit.count() % second_ns};
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, &timeout, nullptr, 0);
}

void wake_all(std::atomic<std::uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace kernlap::base
