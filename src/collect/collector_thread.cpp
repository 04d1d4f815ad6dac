#include "collect/collector_thread.hpp"

#include <exception>

#include "base/thread.hpp"

// A program may be built with ThreadSanitizer while kernlap is not. The sanitizer then sees the
// calls of memcpy through which records enter and leave a ring, but not the atomic operations that
// order them, and would report a race. So it is told to ignore what the collector reads and writes.
// Where kernlap itself is built with it, it sees everything, and is left to check the collector.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define KERNLAP_HAS_THREAD_SANITIZER
#endif
#endif
#if defined(__ELF__) && !defined(__SANITIZE_THREAD__) && !defined(KERNLAP_HAS_THREAD_SANITIZER)
#define KERNLAP_HIDES_FROM_THREAD_SANITIZER
// These exist only in such a program. They make it ignore reads as well as writes.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreWritesBegin(
    const char* file, int line);
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreWritesEnd(const char* file,
                                                                                  int line);
// NOLINTEND(readability-identifier-naming)
#endif

namespace kernlap::collect {
namespace {

void hide_from_thread_sanitizer([[maybe_unused]] bool is_hidden) {
#if defined(KERNLAP_HIDES_FROM_THREAD_SANITIZER)
  if (const auto annotate = is_hidden ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd) {
    annotate(__FILE__, __LINE__);
  }
#endif
}

class HiddenFromThreadSanitizer {
 public:
  HiddenFromThreadSanitizer() { hide_from_thread_sanitizer(true); }
  HiddenFromThreadSanitizer(const HiddenFromThreadSanitizer&) = delete;
  HiddenFromThreadSanitizer& operator=(const HiddenFromThreadSanitizer&) = delete;
  ~HiddenFromThreadSanitizer() { hide_from_thread_sanitizer(false); }
};

}  // namespace

CollectorThread::CollectorThread(Collector& collector) : collector_(collector) {
  try {
    base::with_signals_blocked([this] { thread_ = std::thread(&CollectorThread::run, this); });
  } catch (const std::exception& failure) {
    fail(failure.what());
  }
}

void CollectorThread::run() {
  // A collector that has failed no longer answers its doorbell, so it would never sleep again.
  for (bool is_sound = true; is_sound && !is_stopping_;) {
    exclusively([&] {
      attempt([this] { collector_.collect(); });
      is_sound = error_.empty();
    });
    collector_.sleep();
  }
}

void CollectorThread::stop() {
  if (thread_.joinable()) {
    is_stopping_ = true;
    collector_.wake();
    thread_.join();
  }
}

void CollectorThread::exclusively(const std::function<void()>& use) {
  const std::lock_guard lock(mutex_);
  const HiddenFromThreadSanitizer hidden;
  use();
}

void CollectorThread::attempt(const std::function<void()>& work) {
  try {
    if (error_.empty()) {
      work();
    }
  } catch (const std::exception& failure) {
    fail(failure.what());
  }
}

}  // namespace kernlap::collect
