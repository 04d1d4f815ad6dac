#include "import/batch_filter.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "model/kinds.hpp"

namespace kernlap::imports {
namespace {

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

BatchFilter::BatchFilter(const model::Selection& selection, const model::Window& window,
                         bool keeps_hidden)
    : selector_(selection),
      window_(window),
      cuts_events_(selection.cuts_events()),
      keeps_hidden_(keeps_hidden) {}

bool BatchFilter::shows(const model::Catalog& catalog, const model::Site& site) {
  return !model::marks_an_omission(site) && selector_.admits(catalog, site);
}

BatchFilter::Fate BatchFilter::fate_of(const model::Site& site, bool is_selected,
                                       std::int64_t begin_ns, std::int64_t end_ns) const {
  if (is_selected && begin_ns >= window_.from_ns && begin_ns < window_.to_ns) {
    return Fate::shown;
  }
  const bool touches_window =
      begin_ns < window_.to_ns && std::max(begin_ns, end_ns) >= window_.from_ns;
  // A range that was open when the window began still tells what the host did inside it.
  const bool explains =
      explains_time(site.kind) || (is_selected && site.kind == model::Kind::range);
  return keeps_hidden_ && touches_window && explains ? Fate::hidden : Fate::removed;
}

const model::Batch& BatchFilter::apply(const model::Catalog& catalog, const model::Batch& batch) {
  const bool marks_omissions = std::ranges::any_of(batch.sites, model::marks_an_omission);
  saw_omissions_ = saw_omissions_ || marks_omissions;
  if (!cuts_events_ && (keeps_hidden_ || !marks_omissions)) {
    return batch;  // NOLINT(bugprone-return-const-ref-from-parameter): a copy would slow reading
  }
  std::vector<bool> is_selected;
  is_selected.reserve(batch.sites.size());
  for (const model::Site& site : batch.sites) {
    is_selected.push_back(shows(catalog, site));
  }
  KeptSites sites(batch.sites);
  const auto keep = [&](auto event, std::int64_t begin_ns, auto& kept_events) {
    const Fate fate =
        fate_of(batch.sites[event.site], is_selected[event.site], begin_ns, event.end_ns);
    if (fate != Fate::removed) {
      event.site = sites.index_of(event.site, fate == Fate::hidden);
      kept_events.push_back(event);
    }
  };
  kept_.clear();
  for (const model::Command& command : batch.commands) {
    last_command_end_ns_ = std::max(last_command_end_ns_, command.end_ns);
    keep(command, model::begin_of(command), kept_.commands);
  }
  for (const model::Span& span : batch.spans) {
    keep(span, span.begin_ns, kept_.spans);
  }
  kept_.sites = sites.take();
  kept_.dependencies = batch.dependencies;
  return kept_;
}

}  // namespace kernlap::imports
