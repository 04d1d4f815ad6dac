// Remembers which command each fence and semaphore stands behind, so that a wait can name it.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "capture/spin_lock.hpp"
#include "record/records.hpp"

namespace kernlap::vulkan_agent {

/// Any thread may use it. A call of 0 is unknown. A binary semaphore has the value 0.
class Signals {
 public:
  void note(VkFence fence, record::CallId call) {
    const std::lock_guard guard(lock_);
    fences_[fence] = call;
  }

  void note(VkSemaphore semaphore, std::uint64_t value, record::CallId call) {
    const std::lock_guard guard(lock_);
    std::vector<Signal>& signals = semaphores_[semaphore];
    // A timeline only rises, so a value that does not is that of a binary semaphore.
    if (!signals.empty() && signals.back().value >= value) {
      signals.clear();
    }
    if (constexpr long kept = 256; std::ssize(signals) == 2 * kept) {
      signals.erase(signals.begin(), signals.begin() + kept);
      signals.front().call = 0;  // it now stands for all the values that were forgotten
    }
    signals.push_back({value, call});
  }

  record::CallId call_behind(VkFence fence) {
    const std::lock_guard guard(lock_);
    const auto found = fences_.find(fence);
    return found != fences_.end() ? found->second : 0;
  }

  /// The call after which the semaphore first has at least this value.
  record::CallId call_behind(VkSemaphore semaphore, std::uint64_t value) {
    const std::lock_guard guard(lock_);
    const auto found = semaphores_.find(semaphore);
    if (found == semaphores_.end()) {
      return 0;
    }
    const auto signal = std::ranges::lower_bound(found->second, value, {}, &Signal::value);
    return signal != found->second.end() ? signal->call : 0;
  }

  void forget(VkFence fence) {
    const std::lock_guard guard(lock_);
    fences_.erase(fence);
  }

  void forget(VkSemaphore semaphore) {
    const std::lock_guard guard(lock_);
    semaphores_.erase(semaphore);
  }

 private:
  struct Signal {
    std::uint64_t value;
    record::CallId call;
  };

  capture::SpinLock lock_;
  std::unordered_map<VkFence, record::CallId> fences_;
  std::unordered_map<VkSemaphore, std::vector<Signal>> semaphores_;
};

}  // namespace kernlap::vulkan_agent
