// What the page's timeline shows. A *group* is a host thread or a device, and has a *lane* for each
// sort of its events. A lane holds *slices*, which are single events, and *bundles*, which stand
// for the short events that a long run has too many of. Times count from the start of the earliest
// run.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/totals/event_totals.hpp"

namespace kernlap::report::timeline {

using analyze::Stretch;
/// The place of an entry in one of the picture's tables. Entry 0 is empty, and means none.
using Index = std::uint32_t;

/// The page's numbers are doubles, which hold each whole number up to twice this.
inline constexpr std::int64_t latest_time_ns = std::int64_t{1} << 52;

/// Keeps each distinct entry once.
template <class Entry>
class Interned {
 public:
  Interned() { index_of({}); }
  Interned(const Interned&) = delete;
  Interned& operator=(const Interned&) = delete;
  Interned(Interned&&) noexcept = default;
  Interned& operator=(Interned&&) noexcept = default;
  ~Interned() = default;

  Index index_of(const Entry& entry) {
    const auto [place, is_new] = indices_.try_emplace(entry, size());
    if (is_new) {
      entries_.push_back(&place->first);
    }
    return place->second;
  }
  const Entry& operator[](Index index) const { return *entries_[index]; }
  [[nodiscard]] Index size() const { return static_cast<Index>(entries_.size()); }

 private:
  std::map<Entry, Index> indices_;
  std::vector<const Entry*> entries_;
};

/// The innermost step of a call stack or of a path of zones.
struct Link {
  Index outer = 0;
  Index name = 0;      ///< the text of the function or the zone
  Index location = 0;  ///< a text such as "train.py:41"
  bool is_library = false;

  auto operator<=>(const Link&) const = default;
};

/// All that is told of an event beside its times.
struct Label {
  Index name = 0;  ///< a text, like the next two
  Index call = 0;
  Index size = 0;  ///< a kernel's work size, or an operator's shapes
  Index zone = 0;  ///< a link, like the next two
  Index stack = 0;
  Index call_site = 0;
  std::uint64_t bytes = 0;
  std::uint32_t flags = 0;  ///< those of model::Site
  model::Status status = model::Status::timed;

  auto operator<=>(const Label&) const = default;
};

/// What a lane holds.
enum class Style : std::uint8_t {
  none,
  zone,
  range,  ///< it need not nest with the zones
  mark,
  call,
  wait,
  build,
  sample,
  gap,
  kernel,
  transfer,
  unrecorded,
};
inline constexpr auto style_names =
    std::to_array<std::string_view>({"none", "zone", "range", "mark", "call", "wait", "build",
                                     "sample", "gap", "kernel", "transfer", "unrecorded"});

struct Group {
  enum class Sort : std::uint8_t { run, thread, device };

  Index run = 0;  ///< its place in the summary's runs
  Sort sort = Sort::run;
  std::string process;  ///< of a thread
  std::string title;
};

struct Lane {
  Index group = 0;
  Style style = Style::none;
  std::uint32_t level = 0;  ///< a zone's depth, a gap's analyze::IdleCause, or the id of a queue
  std::string title;        ///< of a queue
};

/// A command and the host's call for it are one slice, so that neither is kept without the other.
struct Slice {
  Stretch time;
  Stretch call;
  Index lane = 0;
  Index label = 0;
  Index call_lane = 0;     ///< none where there is no call
  bool owns_call = false;  ///< of the commands that share a call, only one does
};

/// The short events that begin in one lane within one step of time.
struct Bundle {
  Stretch time;
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t longest_ns = 0;
  Index lane = 0;
  Index label = 0;  ///< of the longest
};

/// The events that are left after thinning.
struct Events {
  std::vector<Slice> slices;    ///< by lane, and then by time
  std::vector<Bundle> bundles;  ///< likewise
  /// An event that is shorter than this is in a bundle, unless it touches one of `windows`.
  std::int64_t shortest_ns = 0;
  std::vector<Stretch> windows;
};

/// What the indices of events stand for.
struct Legend {
  Interned<std::string> texts;
  Interned<Link> links;
  Interned<Label> labels;
  std::vector<Group> groups = std::vector<Group>(1);
  std::vector<Lane> lanes = std::vector<Lane>(1);
  std::uint64_t events_without_lane = 0;  ///< there is a limit to the number of lanes
};

struct Picture {
  const Legend& legend;
  Events events;
  Stretch extent;
  std::int64_t origin_ns = 0;  ///< the time in the trace from which all times count
};

inline std::int64_t middle_of(Stretch stretch) {
  return stretch.begin_ns + (stretch.length_ns() / 2);
}

inline Stretch hull_of(Stretch one, Stretch other) {
  return {std::min(one.begin_ns, other.begin_ns), std::max(one.end_ns, other.end_ns)};
}

/// It is below 0 where the two lie apart.
inline std::int64_t overlap_ns(Stretch one, Stretch other) {
  return std::min(one.end_ns, other.end_ns) - std::max(one.begin_ns, other.begin_ns);
}

}  // namespace kernlap::report::timeline
