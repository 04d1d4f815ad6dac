// Ways to find a telling stretch in a timeline. exhibits.cpp says which of them suits each finding.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "report/timeline/picture.hpp"

namespace kernlap::report::timeline {

/// A stretch of the timeline, and the event in it to look at first.
struct View {
  Stretch time;
  std::optional<Slice> selected;
};

/// Says which events are wanted. For a bundle, it is asked about the longest event.
using Filter = std::function<bool(const Lane& lane, const Label& label, std::int64_t length_ns)>;

/// Each search gives nothing if no event fits.
class Search {
 public:
  /// Only what touches `within` is found.
  Search(const Picture& picture, Stretch within) : picture_(picture), within_(within) {}

  /// The event that is as long as those in which most of the time is spent. Unlike the longest, it
  /// is no outlier. Only what `counted_ns` gives of a slice counts, which is all of it by default.
  [[nodiscard]] std::optional<View> weightiest(
      const Filter& filter, const std::function<std::int64_t(const Slice&)>& counted_ns = {}) const;
  /// There is none if the longest may be in a bundle.
  [[nodiscard]] std::optional<View> longest(const Filter& filter) const;
  /// `count` events in a row, which follow each other as quickly as they usually do.
  [[nodiscard]] std::optional<View> series(const Filter& filter, std::size_t count) const;
  /// A few events around a long one that follows a much shorter one.
  [[nodiscard]] std::optional<View> contrast(const Filter& filter) const;
  /// From the first event to the last.
  [[nodiscard]] std::optional<View> all(const Filter& filter) const;

  /// The slices that fit, in the order of time.
  [[nodiscard]] std::vector<Slice> slices(const Filter& filter) const;
  /// The same, and for each bundle a slice that is as long as its events together.
  [[nodiscard]] std::vector<Slice> slices_and_bundles(const Filter& filter) const;
  /// Gives a stretch a margin on both sides, as a share of its length.
  [[nodiscard]] View view_around(Stretch time, double margin, std::optional<Slice> selected) const;

 private:
  [[nodiscard]] std::vector<Bundle> bundles(const Filter& filter) const;
  /// As much of the middle one of the bundles as holds `count` events.
  [[nodiscard]] View part_of_bundles(const std::vector<Bundle>& bundles, std::size_t count) const;
  /// A command that blocked its call is shown with that call.
  [[nodiscard]] Stretch time_to_show(const Slice& slice) const;

  const Picture& picture_;
  Stretch within_;
};

/// Tells how much of a stretch some slices cover, with overlap counted once.
class Cover {
 public:
  /// The slices are in the order of time.
  explicit Cover(const std::vector<Slice>& slices);

  [[nodiscard]] std::int64_t of(Stretch stretch) const;

 private:
  [[nodiscard]] std::int64_t before(std::int64_t time_ns) const;

  std::vector<Stretch> pieces_;
  std::vector<std::int64_t> sums_ns_{0};  ///< the length of all pieces before each
};

}  // namespace kernlap::report::timeline
