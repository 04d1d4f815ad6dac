// Holds the events of a timeline in bounded memory. A short run is kept whole. Of a long one, it
// keeps the longest events and all those near a few chosen moments, and sums the others in bundles.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "report/timeline/picture.hpp"

namespace kernlap::report::timeline {

struct Budget {
  std::size_t whole = 300'000;  ///< so many slices are kept without any thinning
  // What thinning leaves.
  std::size_t long_slices = 100'000;
  std::size_t window_slices = 90'000;  ///< in all windows together
  std::size_t bundles = 24'000;
};

class SliceStore {
 public:
  /// Each window shrinks towards its middle until its events fit the budget.
  explicit SliceStore(Budget budget, std::vector<Stretch> windows = {})
      : budget_(budget), windows_(std::move(windows)) {}

  void add(const Slice& slice);
  /// Halves the budget, and thins the slices to fit. Returns false if the budget is already spent.
  bool shrink();

  /// Calls `change(lane, label)` with a reference to the label of each slice and bundle.
  void change_labels(auto change) {
    for (Slice& slice : slices_) {
      change(slice.lane, slice.label);
    }
    for (Steps& steps : bundles_) {
      for (auto& [step, bundle] : steps) {
        change(bundle.lane, bundle.label);
      }
    }
  }

  [[nodiscard]] std::uint64_t slices_seen() const { return slices_seen_; }
  Events events();

 private:
  /// The bundles of one lane, by the number of their step of time.
  using Steps = std::map<std::int64_t, Bundle>;

  [[nodiscard]] bool is_wanted(const Slice& slice) const;
  void thin();
  void raise_shortest();
  void narrow(Stretch& window) const;
  void bundle_up(const Slice& slice);
  void add_bundle(const Bundle& bundle);
  void widen_steps();

  Budget budget_;
  std::vector<Stretch> windows_;
  std::vector<Slice> slices_;
  std::uint64_t slices_seen_ = 0;
  std::int64_t shortest_ns_ = 0;
  std::vector<Steps> bundles_;  ///< by lane
  std::size_t bundle_count_ = 0;
  int step_bits_ = 10;  ///< a step is 2 to this power of nanoseconds long
};

}  // namespace kernlap::report::timeline
