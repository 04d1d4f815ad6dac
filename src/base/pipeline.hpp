// Splits a job between two threads, of which one makes items a little ahead of the other.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>

namespace kernlap::base {

/// A few items on their way from one thread to another. They are used again and again, so they keep
/// their memory.
template <class Item>
class Handoff {
 public:
  /// Blocks until there is an item to fill. It is null once the handoff is closed.
  Item* item_to_fill() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || filled_ - used_ < items_.size(); });
    return is_closed_ ? nullptr : &items_[filled_ % items_.size()];
  }
  void pass_on() {
    const std::lock_guard lock(mutex_);
    ++filled_;
    changed_.notify_all();
  }
  /// For the thread that fills, before it changes something that the other one reads.
  void wait_until_all_are_used() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || used_ == filled_; });
  }

  /// Blocks until there is an item to use, which is valid until the next call. It is null once the
  /// handoff is closed and empty.
  Item* item_to_use() {
    std::unique_lock lock(mutex_);
    used_ = taken_;
    // Waking the other thread for every single item would cost more than some items take.
    if (filled_ - used_ <= items_.size() / 2) {
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return is_closed_ || taken_ != filled_; });
    return taken_ != filled_ ? &items_[taken_++ % items_.size()] : nullptr;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  std::array<Item, 8> items_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  // These count items from the start.
  std::size_t filled_ = 0;
  std::size_t taken_ = 0;
  std::size_t used_ = 0;
  bool is_closed_ = false;
};

/// A thread that works at one end of a Handoff, and closes it when it ends.
template <class Item>
class PipelineThread {
 public:
  explicit PipelineThread(std::function<void(Handoff<Item>&)> work) {
    try {
      thread_ = std::thread([this, work = std::move(work)] { run(work); });
    } catch (const std::system_error& error) {
      throw std::system_error(error.code(), "cannot start a thread");
    }
  }
  PipelineThread(const PipelineThread&) = delete;
  PipelineThread& operator=(const PipelineThread&) = delete;
  ~PipelineThread() { stop(); }

  Handoff<Item>& handoff() { return handoff_; }
  /// Closes the handoff, waits for the thread, and throws what that has thrown.
  void finish() {
    stop();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  void run(const std::function<void(Handoff<Item>&)>& work) {
    try {
      work(handoff_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    handoff_.close();
  }

  void stop() {
    handoff_.close();
    if (thread_.joinable()) {
      thread_.join();
    }
  }

  Handoff<Item> handoff_;
  std::exception_ptr failure_;
  std::thread thread_;
};

/// Makes items on a thread of its own.
template <class Item>
class Producer {
 public:
  /// `fill` fills an item and returns true, or returns false at the end.
  explicit Producer(std::function<bool(Item&, Handoff<Item>&)> fill)
      : thread_([fill = std::move(fill)](Handoff<Item>& handoff) {
          for (Item* item = handoff.item_to_fill(); item != nullptr && fill(*item, handoff);
               item = handoff.item_to_fill()) {
            handoff.pass_on();
          }
        }) {}

  /// Blocks until the next item is made. It is valid until the next call, and null at the end. What
  /// `fill` has thrown is thrown here, after the items that came before it.
  Item* next() {
    Item* item = thread_.handoff().item_to_use();
    if (item == nullptr) {
      thread_.finish();
    }
    return item;
  }

 private:
  PipelineThread<Item> thread_;
};

/// Uses items on a thread of its own. What `use` throws is thrown by a later call.
template <class Item>
class Consumer {
 public:
  explicit Consumer(std::function<void(Item&)> use)
      : thread_([use = std::move(use)](Handoff<Item>& handoff) {
          while (Item* item = handoff.item_to_use()) {
            use(*item);
          }
        }) {}

  /// Takes `item`, and leaves in its place an empty one, or one as `use` has left it.
  void exchange(Item& item) {
    if (Item* place = thread_.handoff().item_to_fill()) {
      std::swap(*place, item);
      thread_.handoff().pass_on();
    } else {
      thread_.finish();
    }
  }
  /// Blocks until all items have been used. It is the last call.
  void finish() { thread_.finish(); }

 private:
  PipelineThread<Item> thread_;
};

}  // namespace kernlap::base
