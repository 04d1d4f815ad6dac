#include "analyze/timeline/interval_union.hpp"

namespace kernlap::analyze {
namespace {

std::int64_t scaled(std::int64_t value, std::int64_t numerator, std::int64_t denominator) {
  if (numerator == denominator) {
    return value;
  }
  const long double share =
      static_cast<long double>(numerator) / static_cast<long double>(denominator);
  return static_cast<std::int64_t>(static_cast<long double>(value) * share);
}

}  // namespace

void IntervalUnion::spread(std::int64_t start_ns, std::int64_t end_ns, bool is_late) {
  const std::int64_t end = end_ns - origin_ns_;
  for (; static_cast<std::uint64_t>(end) >> shift_ >= buckets_.size(); ++shift_) {
    for (std::size_t index = 0; index < buckets_.size(); ++index) {
      buckets_[index] =
          index < buckets_.size() / 2 ? buckets_[2 * index] + buckets_[(2 * index) + 1] : 0;
    }
  }
  const std::int64_t step = std::int64_t{1} << shift_;
  if (!is_late) {
    open_bucket_ = end >> shift_;
    open_until_ns_ = end_ns + (step - (end % step));
  }
  for (std::int64_t at = start_ns - origin_ns_; at < end;) {
    std::int64_t& bucket = buckets_[at >> shift_];
    const std::int64_t part = std::min(end - at, step - (at % step));
    if (is_late) {
      const std::int64_t past = std::min(step, until_ns_ - origin_ns_ - (at - (at % step)));
      const std::int64_t gain = scaled(past - bucket, part, past);
      bucket += gain;
      total_ns_ += gain;
    } else {
      bucket += part;
    }
    at += part;
  }
}

void IntervalUnion::add_late(std::int64_t start_ns, std::int64_t end_ns) {
  if (start_ns < until_ns_) {
    is_exact_ = false;
    spread(start_ns, std::min(end_ns, until_ns_), true);
  }
  add(start_ns, end_ns);
}

std::int64_t IntervalUnion::before(std::int64_t time_ns, bool is_late) const {
  if (!is_late || time_ns >= until_ns_) {
    return total_ns_ - std::clamp<std::int64_t>(until_ns_ - time_ns, 0, total_ns_);
  }
  const std::int64_t at = time_ns - origin_ns_;
  const std::int64_t step = std::int64_t{1} << shift_;
  std::int64_t covered = scaled(buckets_[at >> shift_], at % step, step);
  for (std::int64_t index = 0; index < at >> shift_; ++index) {
    covered += buckets_[index];
  }
  return covered;
}

Usage IntervalUnion::usage() const {
  const auto used = total_ns_ == 0 ? 0 : ((until_ns_ - origin_ns_) >> shift_) + 1;
  return {origin_ns_, std::int64_t{1} << shift_, {buckets_.begin(), buckets_.begin() + used}};
}

}  // namespace kernlap::analyze
