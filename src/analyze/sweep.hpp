#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "analyze/coverage.hpp"
#include "analyze/tally.hpp"

namespace kernlap::analyze {

/// Goes through a run in the order of time, to count overlap once and to see where devices idle.
/// Events come in about that order, and a bounded window puts them right.
class Sweep {
 public:
  enum class Sort : std::uint8_t { kernel, transfer, build, span_begin, span_end };
  struct Entry {
    std::int64_t start_ns;
    std::int64_t end_ns;
    std::int64_t call_ns;  ///< when it was enqueued
    std::uint32_t tally;
    Sort sort;
  };

  /// Nothing before `origin_ns` counts.
  explicit Sweep(std::int64_t origin_ns);

  void add(Sort sort, std::uint32_t tally, std::int64_t start_ns, std::int64_t end_ns,
           std::int64_t call_ns) {
    const bool is_in_order = start_ns >= latest_ns_;
    latest_ns_ = std::max(latest_ns_, start_ns);
    (is_in_order ? ordered_.back() : strays_).emplace_back(start_ns, end_ns, call_ns, tally, sort);
  }
  /// Call between batches. `all` empties the window.
  void advance(std::vector<Tally>& tallies, bool all);
  [[nodiscard]] Activity activity() const;

 private:
  void sort_strays();
  void take(Entry entry, Tally& tally);
  void cover(Coverage& coverage, const Entry& entry, bool is_late);
  void note_gap(const Entry& entry, Tally& tally);

  std::int64_t origin_ns_;
  std::int64_t horizon_ns_;  ///< the latest start that has left the window
  std::int64_t latest_ns_;   ///< the latest that has entered it
  // The window. Most entries come in order, and are neither sorted nor moved.
  std::deque<std::vector<Entry>> ordered_{1};
  std::size_t ordered_count_ = 0;           ///< without the last part, which still grows
  std::vector<std::vector<Entry>> spares_;  ///< emptied parts; new memory would fault in
  std::vector<Entry> strays_;
  std::size_t sorted_strays_ = 0;
  Coverage kernels_;
  Coverage commands_;
  Coverage everything_;
  std::vector<std::uint32_t> device_places_;  ///< by id: 1 + its index in devices_, or 0
  std::vector<Coverage> devices_;
  Activity activity_;
};

}  // namespace kernlap::analyze
