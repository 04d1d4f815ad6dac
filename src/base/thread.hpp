// The ids and names of threads, and threads that stay out of a program's way.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

/// For one pointer on a hot path: a single load, where a shared object would else make a call.
#if defined(__ELF__)
#define KERNLAP_FAST_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] constinit thread_local
#else
#define KERNLAP_FAST_THREAD_LOCAL constinit thread_local
#endif

namespace kernlap::base {

/// The id that the system's own tools show.
std::int64_t thread_id();
std::string thread_name();

/// Threads that `start` starts take none of the program's signals.
void with_signals_blocked(const std::function<void()>& start);

/// Starts a detached thread that takes none of the program's signals. False if it could not.
/// Only on Linux.
bool start_background_thread(const char* name, void (*run)());

/// Calls `function` when this thread ends; it may use thread_local objects that have no destructor.
/// A module may only ever name one function.
void call_at_thread_end(void (*function)());

/// Sleeps while `word` holds `expected`, at most for `limit`. It may return early. On Linux it
/// works across processes.
void wait_on(std::atomic<std::uint32_t>& word, std::uint32_t expected,
             std::chrono::nanoseconds limit);
void wake_all(std::atomic<std::uint32_t>& word);

}  // namespace kernlap::base
