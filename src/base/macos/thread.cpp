#include "base/thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <thread>

namespace kernlap::base {

std::int64_t thread_id() {
  std::uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<std::int64_t>(id);
}

std::string thread_name() {
  std::array<char, 64> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

// Before macOS 14.4 there is no public way to wait on an address, so the sleeper looks again soon.

void wait_on(std::atomic<std::uint32_t>& word, std::uint32_t expected,
             std::chrono::nanoseconds limit) {
  if (word == expected) {
    std::this_thread::sleep_for(
        std::min<std::chrono::nanoseconds>(limit, std::chrono::milliseconds(1)));
  }
}

void wake_all(std::atomic<std::uint32_t>& /*word*/) {}

}  // namespace kernlap::base
