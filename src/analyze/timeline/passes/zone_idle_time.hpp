// Gives each zone its share of the time in which the devices waited for a late host.
#pragma once

#include <algorithm>
#include <vector>

#include "analyze/timeline/interval_union.hpp"
#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

/// It keeps a running total of the late time, and a zone gets the difference between the totals at
/// its two ends. So it needs no list of the zones that are open.
class ZoneIdleTimePass : public Pass {
 public:
  explicit ZoneIdleTimePass(std::int64_t origin_ns) : host_late_(origin_ns) {}

  [[gnu::always_inline]] void on_work(const PassEvent& work) {
    if (work.host_late.length_ns() != 0 || !marks_in_gap_.empty()) {
      close_gap(work.host_late, work.keys);
    }
  }

  void on_host_mark(const PassEvent& mark) {
    if (mark.role != Role::zone_begin && mark.role != Role::zone_end) {
      return;
    }
    const ZoneEdge edge{mark.start_ns, mark.totals_index, mark.role == Role::zone_end};
    if (mark.is_late || mark.start_ns <= mark.dry_ns) {
      credit(edge, host_late_.before(edge.time_ns, mark.is_late), mark.keys);
      return;
    }
    // This bounds the memory for a program that no longer uses a device. Its zones get no blame.
    constexpr std::size_t max_marks = std::size_t{1} << 17;
    if (marks_in_gap_.size() == max_marks) {
      close_gap({}, mark.keys);
    }
    marks_in_gap_.push_back(edge);
  }

  void finish(std::span<KeyTimes> keys, RunTotals& run) {
    close_gap({}, keys);
    // The share of a zone whose edge came late is an estimate, which may be out of bounds.
    for (std::size_t index = 0; index < keys.size(); ++index) {
      EventTotals& totals = run.by_key[index];
      totals.host_late_ns =
          std::clamp<std::int64_t>(keys[index].host_late_ns, 0, totals.duration.total_ns);
    }
  }

 private:
  struct ZoneEdge {
    std::int64_t time_ns;
    std::uint32_t totals_index;
    bool is_end;
  };

  /// The sum may wrap around, and is right once both ends of every zone are in it.
  static void credit(const ZoneEdge& edge, std::int64_t late_so_far_ns, std::span<KeyTimes> keys) {
    std::int64_t& zone_ns = keys[edge.totals_index].host_late_ns;
    const auto sum = static_cast<std::uint64_t>(zone_ns);
    const auto term = static_cast<std::uint64_t>(late_so_far_ns);
    zone_ns = static_cast<std::int64_t>(edge.is_end ? sum + term : sum - term);
  }

  /// `host_late` is the part of the gap in which the host was late. It may be empty.
  [[gnu::noinline]] void close_gap(Stretch host_late, std::span<KeyTimes> keys) {
    for (const ZoneEdge& edge : marks_in_gap_) {
      const std::int64_t within_gap_ns =
          std::clamp(edge.time_ns, host_late.begin_ns, host_late.end_ns) - host_late.begin_ns;
      credit(edge, host_late_.total_ns() + within_gap_ns, keys);
    }
    marks_in_gap_.clear();
    host_late_.add(host_late.begin_ns, host_late.end_ns);
  }

  IntervalUnion host_late_;
  /// The edges since the devices ran dry. Only the next command tells whether the host was late.
  std::vector<ZoneEdge> marks_in_gap_;
};

}  // namespace kernlap::analyze
