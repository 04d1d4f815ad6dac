#pragma once

#include <cstdint>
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

  void add(const Entry& entry) { window_.push_back(entry); }
  /// Call between batches. `all` empties the window.
  void advance(std::vector<Tally>& tallies, bool all);
  [[nodiscard]] Activity activity() const;

 private:
  void take(Entry entry, Tally& tally);
  void note_gap(const Entry& entry, Tally& tally);

  std::int64_t origin_ns_;
  std::int64_t horizon_ns_;  ///< the latest start that has left the window
  std::vector<Entry> window_;
  std::size_t sorted_ = 0;
  Coverage kernels_;
  Coverage commands_;
  Coverage everything_;
  std::vector<std::uint32_t> device_places_;  ///< by id: 1 + its index in devices_, or 0
  std::vector<Coverage> devices_;
  Activity activity_;
};

}  // namespace kernlap::analyze
