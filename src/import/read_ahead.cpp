#include "import/read_ahead.hpp"

#include <utility>

namespace kernlap::imports {

ReadAhead::ReadAhead(InputFile& file, OnBytesRead on_bytes_read)
    : file_(file), on_bytes_read_(std::move(on_bytes_read)), thread_([this] {
        std::exception_ptr failure;
        try {
          read_parts();
        } catch (...) {
          failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        failure_ = failure;
        has_ended_ = true;
        changed_.notify_all();
      }) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    is_abandoned_ = true;
    changed_.notify_all();
  }
  thread_.join();
}

void ReadAhead::read_parts() {
  constexpr std::size_t most_waiting_parts = 4;
  for (std::string part(file_.read_some()); !part.empty(); part = file_.read_some()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_abandoned_ || parts_.size() < most_waiting_parts; });
    if (is_abandoned_) {
      return;
    }
    parts_.push_back(std::exchange(part, {}));
    bytes_read_ = file_.bytes_read();
    changed_.notify_all();
  }
}

bool ReadAhead::append_to(std::string& text) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_ended_ || !parts_.empty(); });
  if (parts_.empty()) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return false;
  }
  const std::string part = std::move(parts_.front());
  parts_.pop_front();
  const std::uint64_t bytes_read = bytes_read_;
  changed_.notify_all();
  lock.unlock();
  text += part;
  if (on_bytes_read_) {
    on_bytes_read_(bytes_read);
  }
  return true;
}

}  // namespace kernlap::imports
