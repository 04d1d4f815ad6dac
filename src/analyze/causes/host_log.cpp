#include "analyze/causes/host_log.hpp"

#include <algorithm>
#include <map>

#include "model/limits.hpp"

namespace kernlap::analyze {
namespace {

/// A log is tidied each time that it has doubled, so that tidying costs little for each entry.
std::size_t next_tidy_size(std::size_t size) {
  return std::max<std::size_t>(64, 2 * size);
}

}  // namespace

[[gnu::noinline]] void WaitLog::sort() {
  // The calls of blocking commands and the other waits are each in order, so merging is quick.
  std::ranges::stable_sort(waits_, {}, &Stretch::end_ns);
  is_sorted_ = true;
}

void WaitLog::tidy(std::int64_t needed_from_ns) {
  // This is more than the commands that the ordered stream holds back. It bounds the memory for a
  // thread that goes on waiting while no command ends.
  constexpr std::size_t max_waits = std::size_t{1} << 17;
  const std::size_t kept = std::min(ending_from(needed_from_ns).size(), max_waits);
  waits_.erase(waits_.begin(), waits_.end() - static_cast<std::ptrdiff_t>(kept));
  cursor_ = 0;
  tidy_at_ = next_tidy_size(kept);
}

void ActivityLog::add(Stretch activity, std::uint32_t label, std::int64_t needed_from_ns) {
  // A long range is known only when it ends. By then, the ranges inside it have taken its time.
  if (activity.begin_ns < flat_until_ns_ || open_.size() >= model::max_zone_depth) {
    return;
  }
  flatten_until(activity.begin_ns);
  if (pieces_.size() >= tidy_at_) {
    tidy(needed_from_ns);
  }
  // Of ranges that begin together, the shorter is the inner one.
  auto place = open_.end();
  while (place != open_.begin() && std::prev(place)->stretch.begin_ns == activity.begin_ns &&
         std::prev(place)->stretch.end_ns < activity.end_ns) {
    --place;
  }
  open_.insert(place, {activity, label});
}

void ActivityLog::flatten_until(std::int64_t time_ns) {
  while (!open_.empty()) {
    const Piece inner = open_.back();
    const std::int64_t end_ns = std::min(inner.stretch.end_ns, time_ns);
    if (end_ns > flat_until_ns_) {
      pieces_.push_back({{flat_until_ns_, end_ns}, inner.label});
      flat_until_ns_ = end_ns;
    }
    if (inner.stretch.end_ns > time_ns) {
      break;
    }
    open_.pop_back();
  }
  flat_until_ns_ = std::max(flat_until_ns_, time_ns);
}

[[gnu::noinline]] void ActivityLog::credit(Stretch stretch, HostPhase phase, bool are_glimpses,
                                           std::vector<PhaseTimes>& times) {
  // A longer activity is several samples that were all alike.
  constexpr std::int64_t longest_glimpse_ns = 5'000'000;
  stretch.begin_ns = std::max(stretch.begin_ns, credited_until_ns_);
  if (stretch.end_ns <= stretch.begin_ns) {
    return;
  }
  credited_until_ns_ = stretch.end_ns;
  // Samples do not nest, so the open one is known whole, and must not be cut at the stretch's end.
  flatten_until(are_glimpses && !open_.empty() ? open_.back().stretch.end_ns : stretch.end_ns);
  for (; first_ < pieces_.size(); ++first_) {
    const Piece& piece = pieces_[first_];
    const std::int64_t overlap_ns = std::min(piece.stretch.end_ns, stretch.end_ns) -
                                    std::max(piece.stretch.begin_ns, stretch.begin_ns);
    const bool ends_later = piece.stretch.end_ns > stretch.end_ns;
    if (overlap_ns > 0) {
      if (!ends_later || !are_glimpses || piece.stretch.length_ns() > longest_glimpse_ns) {
        last_seen_[phase] = piece.label;
      }
      add_to(times[last_seen_[phase].value_or(piece.label)][phase], overlap_ns);
    }
    if (ends_later) {
      return;
    }
  }
  pieces_.clear();
  first_ = 0;
}

void ActivityLog::tidy(std::int64_t needed_from_ns) {
  while (first_ < pieces_.size() && pieces_[first_].stretch.end_ns <= needed_from_ns) {
    ++first_;
  }
  pieces_.erase(pieces_.begin(), pieces_.begin() + static_cast<std::ptrdiff_t>(first_));
  first_ = 0;

  // So many pieces lie in one long gap, within which their order does not matter. The older half
  // becomes one piece for each label. The very first may reach out of the gap, and stays.
  constexpr std::size_t many_pieces = 2048;
  if (pieces_.size() >= many_pieces) {
    const std::span older = std::span(pieces_).subspan(1, pieces_.size() / 2);
    std::map<std::uint32_t, std::int64_t> lengths_ns;
    for (const Piece& piece : older) {
      lengths_ns[piece.label] += piece.stretch.length_ns();
    }
    std::int64_t at_ns = older.front().stretch.begin_ns;
    auto next = pieces_.begin() + 1;
    for (const auto& [label, length_ns] : lengths_ns) {
      *next++ = {{at_ns, at_ns + length_ns}, label};
      at_ns += length_ns;
    }
    pieces_.erase(next, pieces_.begin() + 1 + std::ssize(older));
  }
  tidy_at_ = next_tidy_size(pieces_.size());
}

}  // namespace kernlap::analyze
