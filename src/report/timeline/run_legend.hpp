// Adds the lanes and the labels of one run to a legend. While the run is read, they are only ids of
// its catalog. They get their texts at its end, when the catalog has the final names, and when it
// is known which labels are still needed.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/catalog.hpp"
#include "model/device_numbers.hpp"
#include "report/timeline/picture.hpp"
#include "report/timeline/slice_store.hpp"

namespace kernlap::report::timeline {

class RunLegend {
 public:
  RunLegend(Legend& legend, Index run)
      : legend_(legend), run_(run), first_lane_(static_cast<Index>(legend.lanes.size())) {}

  /// `owner` is the id of a thread or of a device, as the style calls for. It returns no lane once
  /// there are too many.
  Index lane(Style style, model::Id owner, std::uint32_t level = 0);
  /// The number that stands for a label until `finish`.
  Index draft_label(model::Site site, model::Status status);
  /// Makes the lanes of one cause of idle time those of another.
  void change_cause(analyze::IdleCause from, analyze::IdleCause to);

  /// Names the groups and the lanes, and replaces the drafts in the store. It is the last call.
  void finish(const model::Catalog& catalog, model::DeviceNumbers& devices, SliceStore& store);

 private:
  struct Draft {
    model::Site site;
    model::Status status = model::Status::timed;

    bool operator==(const Draft&) const = default;
  };
  struct DraftHash {
    std::size_t operator()(const Draft& draft) const { return model::SiteHash()(draft.site); }
  };

  void name_groups(const model::Catalog& catalog, model::DeviceNumbers& devices);
  void name_queues(const model::Catalog& catalog);
  Label label_of(const model::Catalog& catalog, const Draft& draft);
  Index text_of(std::string_view text);
  Index link_of_zone(const model::Catalog& catalog, model::Id zone);
  Index link_of_stack(const model::Catalog& catalog, model::Id stack);

  Legend& legend_;
  Index run_;
  Index first_lane_;
  std::map<std::pair<Group::Sort, model::Id>, Index> groups_;
  std::map<std::tuple<Style, model::Id, std::uint32_t>, Index> lanes_;
  std::unordered_map<Draft, Index, DraftHash> draft_indices_;
  std::vector<const Draft*> drafts_{nullptr};
  std::unordered_map<model::Id, Index> zone_links_;
  std::unordered_map<model::Id, Index> stack_links_;
};

}  // namespace kernlap::report::timeline
