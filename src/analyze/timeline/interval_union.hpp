// Measures how much time a set of intervals covers, with overlap counted once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// The length of a union of intervals, and roughly where it lies, in constant space.
class IntervalUnion {
 public:
  /// No interval starts before `origin_ns`.
  explicit IntervalUnion(std::int64_t origin_ns) : origin_ns_(origin_ns), until_ns_(origin_ns) {}

  /// Adds an interval exactly. Intervals come in the order of their starts.
  [[gnu::always_inline]] void add(std::int64_t start_ns, std::int64_t end_ns) {
    start_ns = std::max(start_ns, until_ns_);
    if (end_ns <= start_ns) {
      return;
    }
    until_ns_ = end_ns;
    total_ns_ += end_ns - start_ns;
    if (end_ns < open_until_ns_) [[likely]] {
      buckets_[open_bucket_] += end_ns - start_ns;
    } else {
      spread(start_ns, end_ns, false);
    }
  }
  /// An interval that `is_late` starts before an earlier one did. In each bucket it is taken to
  /// meet idle and busy time in proportion, which is exact for the buckets that it spans whole.
  [[gnu::always_inline]] void add(std::int64_t start_ns, std::int64_t end_ns, bool is_late) {
    if (is_late) [[unlikely]] {
      add_late(start_ns, end_ns);
    } else {
      add(start_ns, end_ns);
    }
  }

  [[nodiscard]] std::int64_t total_ns() const { return total_ns_; }
  [[nodiscard]] std::int64_t until_ns() const { return until_ns_; }
  /// False once the overlap of a late interval has been estimated.
  [[nodiscard]] bool is_exact() const { return is_exact_; }
  /// What is covered before a time. It is exact if the latest start is not after it.
  [[nodiscard]] std::int64_t before(std::int64_t time_ns, bool is_late) const;
  [[nodiscard]] Usage usage() const;

 private:
  void add_late(std::int64_t start_ns, std::int64_t end_ns);
  /// Shares an interval out among the buckets, and first widens them until they reach its end.
  void spread(std::int64_t start_ns, std::int64_t end_ns, bool is_late);

  std::int64_t origin_ns_;
  std::int64_t until_ns_;
  std::int64_t total_ns_ = 0;
  bool is_exact_ = true;
  unsigned shift_ = 10;                          ///< a bucket spans 2 to this power of nanoseconds
  std::size_t open_bucket_ = 0;                  ///< the one that holds until_ns_
  std::int64_t open_until_ns_ = model::missing;  ///< its end, where that is known
  std::array<std::int64_t, 256> buckets_{};
};

}  // namespace kernlap::analyze
