#include "collect/range_join.hpp"

#include <fmt/core.h>

namespace kernlap::collect {

void add_endless_range(Assembler& assembler, const model::Site& site, Ticks begin) {
  if (const SitePool::Index index = assembler.site(site); index != unwanted) {
    assembler.add_span({.site = index,
                        .status = model::Status::unfinished,
                        .begin_ns = assembler.ticks.to_ns(begin)});
    assembler.warn("range_never_ended",
                   fmt::format("The range \"{}\" had not ended when its thread or the recording "
                               "did. It is counted, without a time.",
                               assembler.catalog.catalog.names[site.name].substr(0, 200)));
  }
}

void warn_of_stray_end(Assembler& assembler) {
  assembler.warn(
      "range_never_began",
      "A range was ended that had not begun, or had ended already. That end changed nothing. "
      "Note that kernlap_zone_end also ends the zones inside its own: across fibers, use "
      "kernlap_range_begin.");
}

void RangeJoin::begin(std::uint64_t number, const model::Site& site, Ticks tick, bool wanted) {
  if (open_.size() < max_open_ranges) {
    open_[number] = {site, tick, wanted};
  } else if (wanted) {
    add_endless_range(assembler_, site, tick);
  }
}

void RangeJoin::end_pass() {
  zones.end_pass();
  timeline.end_pass();
  std::erase_if(ends_, [&](End& end) {
    if (const auto node = open_.extract(end.number)) {
      const Open& range = node.mapped();
      if (const auto site = range.wanted ? assembler_.site(range.site) : unwanted;
          site != unwanted) {
        assembler_.add_timed_span(site, range.begin, end.tick);
      }
      timeline.forget(end.number);
      return true;
    }
    if (++end.passes < 2) {  // its beginning may be in a ring that was read a moment too early
      return false;
    }
    warn_of_stray_end(assembler_);
    timeline.forget(end.number);
    return true;
  });
}

void RangeJoin::finish() {
  end_pass();
  zones.finish();
  for (const auto& [number, range] : open_) {
    if (range.wanted) {
      add_endless_range(assembler_, range.site, range.begin);
    }
  }
  open_.clear();
}

}  // namespace kernlap::collect
