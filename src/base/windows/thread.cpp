#include "base/thread.hpp"

#include <pthread.h>

#include "base/library.hpp"
#include "base/windows/system.hpp"

namespace kernlap::base {

namespace {

// MinGW keeps thread_local objects under a key of its own, and clears keys in the order in which
// they were made. This one is made as the module loads, so its function still finds those objects.
pthread_key_t end_key;
const bool have_end_key =
    pthread_key_create(&end_key, [](void* stored) { reinterpret_cast<void (*)()>(stored)(); }) == 0;

}  // namespace

std::int64_t thread_id() {
  return GetCurrentThreadId();
}

std::string thread_name() {
  HRESULT(WINAPI * describe)(HANDLE, PWSTR*) = nullptr;  // since Windows 10
  PWSTR description = nullptr;
  if (!Library::loaded("kernel32.dll").find("GetThreadDescription", describe) ||
      FAILED(describe(GetCurrentThread(), &description))) {
    return "";
  }
  std::string name = narrow(description);
  LocalFree(description);
  return name;
}

void with_signals_blocked(const std::function<void()>& start) {
  start();
}

void call_at_thread_end(void (*function)()) {
  // The module must outlive the threads that will call into it.
  static const bool stays_loaded = bool(Library::loaded(module_path(&end_key)));
  if (have_end_key && stays_loaded) {
    pthread_setspecific(end_key, reinterpret_cast<void*>(function));
  }
}

void wait_on(std::atomic<std::uint32_t>& word, std::uint32_t expected,
             std::chrono::nanoseconds limit) {
  WaitOnAddress(&word, &expected, sizeof expected,
                static_cast<DWORD>(std::chrono::ceil<std::chrono::milliseconds>(limit).count()));
}

void wake_all(std::atomic<std::uint32_t>& word) {
  WakeByAddressAll(&word);
}

}  // namespace kernlap::base
