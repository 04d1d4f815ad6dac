#include "analyze/batch_filter.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace kernlap::analyze {
namespace {

bool is_mark_of_omission(const model::Site& site) {
  return site.kind == model::Kind::unrecorded || (site.flags & model::Site::hidden) != 0;
}

/// Whether events of this kind tell what the device or the host was doing at a given time.
bool explains_time(model::Kind kind) {
  using model::Kind;
  return kind == Kind::kernel || kind == Kind::transfer || kind == Kind::build ||
         kind == Kind::wait || kind == Kind::unrecorded;
}

/// The sites of a batch that is being cut. It lists only those that an event still uses, so that
/// no export learns the name of something that was left out.
class KeptSites {
 public:
  explicit KeptSites(const std::vector<model::Site>& old) : old_(old), places_(old.size()) {}

  std::uint32_t index_of(std::uint32_t old_index, bool is_hidden) {
    std::optional<std::uint32_t>& place = places_[old_index].at(is_hidden ? 1 : 0);
    if (!place) {
      place = static_cast<std::uint32_t>(sites_.size());
      sites_.push_back(old_[old_index]);
      sites_.back().flags |= is_hidden ? model::Site::hidden : 0;
    }
    return *place;
  }

  std::vector<model::Site> take() { return std::move(sites_); }

 private:
  const std::vector<model::Site>& old_;
  std::vector<std::array<std::optional<std::uint32_t>, 2>> places_;  ///< shown, and hidden
  std::vector<model::Site> sites_;
};

}  // namespace

BatchFilter::BatchFilter(const model::Selection& selection, std::optional<std::int64_t> from_ns,
                         std::optional<std::int64_t> to_ns, bool keeps_hidden)
    : selector_(selection),
      from_ns_(from_ns.value_or(model::missing)),
      to_ns_(to_ns.value_or(model::time_limit_ns + 1)),
      cuts_events_(!selection.takes_every_site() || from_ns || to_ns),
      keeps_hidden_(keeps_hidden) {}

bool BatchFilter::shows(const model::Catalog& catalog, const model::Site& site) {
  return !is_mark_of_omission(site) && selector_.admits(catalog, site);
}

BatchFilter::Fate BatchFilter::fate_of(const model::Site& site, bool is_selected,
                                       std::int64_t begin_ns, std::int64_t end_ns) const {
  if (is_selected && begin_ns >= from_ns_ && begin_ns < to_ns_) {
    return Fate::shown;
  }
  const bool touches_window = begin_ns < to_ns_ && std::max(begin_ns, end_ns) >= from_ns_;
  return keeps_hidden_ && touches_window && explains_time(site.kind) ? Fate::hidden : Fate::removed;
}

void BatchFilter::apply(const model::Catalog& catalog, model::Batch& batch) {
  const bool has_marks = std::ranges::any_of(batch.sites, is_mark_of_omission);
  saw_marks_ = saw_marks_ || has_marks;
  if (!cuts_events_ && (keeps_hidden_ || !has_marks)) {
    return;
  }
  std::vector<bool> is_selected;
  is_selected.reserve(batch.sites.size());
  for (const model::Site& site : batch.sites) {
    is_selected.push_back(shows(catalog, site));
  }
  KeptSites sites(batch.sites);
  const auto cut = [&](auto& events, auto begin_of) {
    std::size_t kept = 0;
    for (auto event : events) {
      const Fate fate =
          fate_of(batch.sites[event.site], is_selected[event.site], begin_of(event), event.end_ns);
      if (fate != Fate::removed) {
        event.site = sites.index_of(event.site, fate == Fate::hidden);
        events[kept++] = event;
      }
    }
    events.resize(kept);
  };
  for (const model::Command& command : batch.commands) {
    latest_ns_ = std::max(latest_ns_, command.end_ns);
  }
  cut(batch.commands, [](const model::Command& command) {
    return command.start_ns != model::missing ? command.start_ns : command.call_begin_ns;
  });
  cut(batch.spans, [](const model::Span& span) { return span.begin_ns; });
  batch.sites = sites.take();
}

}  // namespace kernlap::analyze
