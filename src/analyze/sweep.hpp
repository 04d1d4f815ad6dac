#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "analyze/coverage.hpp"
#include "analyze/tally.hpp"
#include "analyze/unrecorded_stretches.hpp"

namespace kernlap::analyze {

/// Goes through a run in the order of time, to count overlap once and to see where devices idle.
/// Events come in about that order, and a bounded window puts them right. As they leave the window,
/// the unrecorded stretches are taken out of their times.
class Sweep {
 public:
  enum class Sort : std::uint8_t { kernel, transfer, build, zone_begin, zone_end, wait_end };
  struct Entry {
    std::int64_t start_ns;
    std::int64_t end_ns;
    std::int64_t call_ns;  ///< when it was enqueued, or when the wait began
    std::uint32_t tally;
    Sort sort;
  };

  /// Nothing before `origin_ns` or after `limit_ns` counts.
  Sweep(std::int64_t origin_ns, std::int64_t limit_ns);

  void add(Sort sort, std::uint32_t tally, std::int64_t start_ns, std::int64_t end_ns,
           std::int64_t call_ns) {
    const bool is_in_order = start_ns >= latest_ns_;
    latest_ns_ = std::max(latest_ns_, start_ns);
    (is_in_order ? ordered_.back() : strays_).emplace_back(start_ns, end_ns, call_ns, tally, sort);
  }
  /// Stretches come in the order of time.
  void add_unrecorded(Stretch stretch);
  /// Call it before the window is emptied, with the latest Progress.
  void leave_out_open_stretch(const trace::Progress& progress);
  /// Call between batches. `all` empties the window.
  void advance(std::vector<Tally>& tallies, bool all);
  [[nodiscard]] Activity activity() const;

 private:
  void sort_strays();
  void take(Entry entry, std::vector<Tally>& tallies);
  void take_host_mark(const Entry& mark, bool is_late, std::vector<Tally>& tallies);
  void cover(Coverage& coverage, const Entry& entry, bool is_late);
  /// Returns the part of the gap before a command in which the host was late; it may be empty.
  Stretch note_gap(const Entry& entry, bool is_first, Tally& tally);
  [[nodiscard]] std::int64_t end_of_waiting(std::int64_t dry_ns, std::int64_t call_ns) const;
  void close_gap(Stretch host_late, std::vector<Tally>& tallies);

  std::int64_t origin_ns_;
  std::int64_t limit_ns_;
  std::int64_t work_until_ns_;   ///< the latest end of work that has left the window
  std::int64_t horizon_ns_;      ///< the latest start that has left the window
  std::int64_t last_moment_ns_;  ///< the same, without the ends of zones
  std::int64_t latest_ns_;       ///< the latest that has entered it
  // The window. Most entries come in order, and are neither sorted nor moved.
  std::deque<std::vector<Entry>> ordered_{1};
  std::size_t ordered_count_ = 0;           ///< without the last part, which still grows
  std::vector<std::vector<Entry>> spares_;  ///< emptied parts; new memory would fault in
  std::vector<Entry> strays_;
  std::size_t sorted_strays_ = 0;
  UnrecordedStretches unrecorded_;
  /// The ends of zones and waits since the device ran dry. Only the next command tells whether the
  /// host was late in that time.
  std::vector<Entry> marks_in_gap_;
  // These are in recorded time.
  Coverage host_late_;
  Coverage kernels_;
  Coverage commands_;
  Coverage everything_;
  std::vector<std::uint32_t> device_places_;  ///< by id: 1 + its index in devices_, or 0
  std::vector<Coverage> devices_;
  Activity activity_;
};

}  // namespace kernlap::analyze
