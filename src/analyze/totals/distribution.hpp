// Keeps the statistics of many durations in constant space.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace kernlap::analyze {

/// A sum that stops at the largest number instead of wrapping. Neither term is negative.
inline void add_to(std::int64_t& sum, std::int64_t term) {
  if (__builtin_add_overflow(sum, term, &sum)) [[unlikely]] {
    sum = std::numeric_limits<std::int64_t>::max();
  }
}

/// Durations in constant space. The count, total, minimum and maximum are exact. Each power of two
/// has 64 bins, so a percentile is off by at most 0.8%. What has no samples has no figures.
struct Distribution {
  static constexpr unsigned bins_per_page = 64;

  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ns = 0;
  std::int64_t shift_ns = 0;  ///< the first sample; squares around it keep their digits
  double squares = 0;
  std::vector<std::uint32_t> pages;  ///< by power of two: 1 + its place in `bins`, or 0
  std::vector<std::uint64_t> bins;

  /// `ns` is not negative, and its product with `times` fits.
  [[gnu::always_inline]] void add(std::int64_t ns, std::uint32_t times = 1) {
    const auto value = static_cast<std::uint64_t>(ns);
    const unsigned page = static_cast<unsigned>(std::bit_width(value | 63)) - 6;
    if (page >= pages.size() || pages[page] == 0) [[unlikely]] {
      shift_ns = count == 0 ? ns : shift_ns;
      add_page(page);
    }
    bins[((pages[page] - 1) * bins_per_page) +
         ((value >> (page > 0 ? page - 1 : 0)) % bins_per_page)] += times;
    count += times;
    add_to(total_ns, ns * times);
    least_ns = std::min(least_ns, ns);
    most_ns = std::max(most_ns, ns);
    const auto deviation = static_cast<double>(ns - shift_ns);
    squares += deviation * deviation * times;
  }
  void merge(const Distribution& other);

  [[nodiscard]] std::optional<std::int64_t> total() const { return if_any(total_ns); }
  [[nodiscard]] std::optional<std::int64_t> min() const { return if_any(least_ns); }
  [[nodiscard]] std::optional<std::int64_t> max() const { return if_any(most_ns); }
  [[nodiscard]] std::optional<double> mean() const;
  /// Of an even count, the middle between the two middle samples.
  [[nodiscard]] std::optional<std::int64_t> median() const;
  /// The least sample that this share of all samples does not exceed.
  [[nodiscard]] std::optional<std::int64_t> percentile(double share) const;
  /// The sample standard deviation; it takes two samples.
  [[nodiscard]] std::optional<double> stddev() const;
  /// The standard deviation as a share of the mean.
  [[nodiscard]] std::optional<double> relative_stddev() const;

  struct Bin {
    std::int64_t ns;  ///< its middle, within the minimum and maximum
    std::uint64_t count;
  };
  /// The bins that are not empty, in ascending order.
  [[nodiscard]] std::vector<Bin> histogram() const;

  /// For one that was read from a file.
  [[nodiscard]] bool is_consistent() const;

 private:
  void add_page(unsigned page);
  [[nodiscard]] std::int64_t at_rank(std::uint64_t rank) const;
  [[nodiscard]] std::optional<std::int64_t> if_any(std::int64_t value) const {
    return count != 0 ? std::optional(value) : std::nullopt;
  }
};

}  // namespace kernlap::analyze
