// Keeps a piece of an agent's own state for each of a driver's handles.
#pragma once

#include <atomic>
#include <mutex>
#include <new>

#include "capture/handle_table.hpp"
#include "capture/shield.hpp"
#include "capture/spin_lock.hpp"

namespace kernlap::capture {

/// Any thread may use it, and only the first use of an address takes a lock. A State is never
/// freed: it passes to the next object that the driver puts at the same address, so its user must
/// reset it when an object is made or destroyed. Threads share a State, so its members are atomic.
template <class State>
class HandleStates {
 public:
  /// Null if the handle has none.
  State* find(const void* handle) const {
    Node* node = nodes_.find(handle);
    return node != nullptr ? &node->state : nullptr;
  }

  /// Null for a null handle, or without memory.
  State* find_or_add(const void* handle) {
    State* state = find(handle);
    return state != nullptr || handle == nullptr ? state : add(handle);
  }

  /// Calls `visit` with every State, the newest first.
  void for_each(auto visit) const {
    for (Node* node = newest_; node != nullptr; node = node->older) {
      visit(node->state);
    }
  }

  /// For a forked child, where the thread that held the lock is gone.
  void forget_lock_after_fork() { lock_.unlock(); }

 private:
  struct Node {
    State state;
    Node* older = nullptr;
  };

  [[gnu::noinline]] State* add(const void* handle) {
    const std::lock_guard lock(lock_);
    if (find(handle) == nullptr) {
      without_throwing([&] {
        newest_ = new Node{.older = newest_};
        nodes_.store(handle, newest_);
      });
    }
    return find(handle);
  }

  SpinLock lock_;
  HandleTable<Node*> nodes_;
  std::atomic<Node*> newest_ = nullptr;
};

}  // namespace kernlap::capture
