// Holds a user's callback so that threads can safely replace it and call it.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace kernlap::library {

/// A user's callback, which one thread may replace while others call it. Make it with `new` and
/// never delete it: it may be called while the program's static objects are destroyed.
template <class Function>
class Replaceable {
 public:
  Function exchange(Function function) {
    auto held = function ? std::make_shared<const Function>(std::move(function)) : nullptr;
    const std::lock_guard lock(mutex_);
    function_.swap(held);
    return held ? *held : Function();
  }

  /// Null if there is none. It is called without a lock, so it may use the library.
  std::shared_ptr<const Function> get() const {
    const std::lock_guard lock(mutex_);
    return function_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Function> function_;
};

}  // namespace kernlap::library
