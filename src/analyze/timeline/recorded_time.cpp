#include "analyze/timeline/recorded_time.hpp"

namespace kernlap::analyze {

RecordedTime::RecordedTime(std::int64_t origin_ns, std::int64_t limit_ns)
    : origin_ns_(origin_ns),
      limit_ns_(std::max(limit_ns, origin_ns)),
      latest_start_ns_(origin_ns),
      latest_work_end_ns_(origin_ns),
      latest_mark_ns_(origin_ns) {}

std::optional<Stretch> RecordedTime::add_unrecorded(Stretch stretch) {
  stretch.begin_ns =
      std::max(stretch.begin_ns, last_unrecorded_ ? last_unrecorded_->end_ns : origin_ns_);
  stretch.end_ns = std::min(stretch.end_ns, limit_ns_);
  if (stretch.end_ns <= stretch.begin_ns) {
    return std::nullopt;
  }
  // A stretch that begins where the last one ended, as a pause after a delay, only extends it.
  if (last_unrecorded_ && last_unrecorded_->end_ns == stretch.begin_ns) {
    last_unrecorded_->end_ns = stretch.end_ns;
  } else {
    last_unrecorded_ = stretch;
  }
  if (!first_unrecorded_ || first_unrecorded_->begin_ns == last_unrecorded_->begin_ns) {
    first_unrecorded_ = last_unrecorded_;
  }

  std::optional<Stretch> late_part;
  const std::int64_t late_until_ns = std::min(converted_until_ns(), stretch.end_ns);
  if (stretch.begin_ns < late_until_ns) {
    const std::int64_t cut_ns = cut_before(stretch.begin_ns);
    late_part = {stretch.begin_ns - cut_ns, late_until_ns - cut_ns};
    was_told_late_ = true;
    stretch.begin_ns = late_until_ns;
  }
  if (stretch.begin_ns < stretch.end_ns) {
    cuts_.push_back({stretch, cut_before(stretch.begin_ns)});
  }
  return late_part;
}

void RecordedTime::leave_out_open_stretch(const model::Progress& progress) {
  if (const auto begin_ns = open_stretch_begin(progress, last_unrecorded_)) {
    limit_ns_ = std::clamp(*begin_ns, converted_until_ns(), limit_ns_);
  }
}

void RecordedTime::finish(TimelineTotals& timeline) const {
  timeline.first_ns = origin_ns_;
  timeline.last_ns = std::max(latest_work_end_ns_, latest_mark_ns_);
  timeline.unrecorded_ns = cuts_.empty() ? 0 : cut_before(cuts_.back().stretch.end_ns);
  timeline.first_unrecorded = first_unrecorded_;
  timeline.last_unrecorded = last_unrecorded_;
  timeline.is_exact = !was_told_late_;
}

std::int64_t RecordedTime::cut_before(std::int64_t time_ns) const {
  const auto later = std::ranges::partition_point(
      cuts_, [&](const Cut& cut) { return cut.stretch.begin_ns < time_ns; });
  if (later == cuts_.begin()) {
    return 0;
  }
  const Cut& cut = *std::prev(later);
  return cut.earlier_ns + (std::min(time_ns, cut.stretch.end_ns) - cut.stretch.begin_ns);
}

std::optional<std::int64_t> open_stretch_begin(const model::Progress& progress,
                                               const std::optional<Stretch>& last_closed) {
  const std::optional<std::int64_t>& since_ns = progress.unrecorded_since_ns;
  if (!since_ns || !last_closed || *since_ns >= last_closed->end_ns) {
    return since_ns;
  }
  // While a recording goes on, a batch may close the stretch before the next Progress says so.
  return progress.ended ? std::optional(last_closed->end_ns) : std::nullopt;
}

}  // namespace kernlap::analyze
