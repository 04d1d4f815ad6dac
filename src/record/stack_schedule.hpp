// Decides which of a thread's calls get a stack, when stacks are sampled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "record/records.hpp"

namespace kernlap::record {

/// A thread that makes few calls gets a stack for each. For a quicker one, each call is drawn by
/// lot, so no loop can fall into step with the sampling. The odds follow the thread's pace over
/// many calls, and so do not depend on where a call is made from.
class StackSchedule {
 public:
  /// The first calls of each operation, and of each thread, always get a stack.
  static constexpr std::uint8_t first_calls_of_operation = 16;
  static constexpr std::uint32_t calls_in_round = 1024;
  /// The odds aim at one stack in this time, but never fall below one in `longest_odds`.
  static constexpr std::int64_t stack_interval_ns = 100'000;
  static constexpr std::int64_t longest_odds = 128;

  StackSchedule(std::uint64_t seed, std::int64_t now_ns) : random_(seed), round_began_ns_(now_ns) {}

  /// Counts a call, and tells whether it is to have a stack. If so, call note_stack() next.
  bool wants_stack(Id operation) {
    ++calls_;
    random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
    return random_ >> 32 < threshold_ || operation >= stacks_by_operation_.size() ||
           stacks_by_operation_[operation] < first_calls_of_operation;
  }

  void note_stack(Id operation, std::int64_t now_ns) {
    if (operation >= stacks_by_operation_.size()) {
      stacks_by_operation_.resize(std::size_t{operation} + 1);
    }
    if (stacks_by_operation_[operation] < first_calls_of_operation) {
      ++stacks_by_operation_[operation];
    }
    constexpr std::int64_t longest_round_ns = 250'000'000;
    const std::int64_t round_ns = now_ns - round_began_ns_;
    if (calls_ >= calls_in_round || round_ns >= longest_round_ns) {
      const std::int64_t call_interval_ns = std::min(round_ns / calls_, stack_interval_ns);
      threshold_ = std::max(always * call_interval_ns / stack_interval_ns, always / longest_odds);
      calls_ = 0;
      round_began_ns_ = now_ns;
    }
  }

 private:
  static constexpr std::uint64_t always = std::uint64_t{1} << 32;

  std::uint64_t random_;
  std::uint64_t threshold_ = always;
  std::uint32_t calls_ = 0;  ///< in this round
  std::int64_t round_began_ns_;
  std::vector<std::uint8_t> stacks_by_operation_;
};

}  // namespace kernlap::record
