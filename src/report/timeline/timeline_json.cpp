#include "report/timeline/timeline_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "report/json.hpp"
#include "report/timeline/exhibits.hpp"
#include "report/timeline/kernel_names.hpp"

namespace kernlap::report::timeline {
namespace {

/// What the page says of an event. web/timeline/details.js has the words for them.
constexpr auto trait_names = std::to_array<std::pair<std::uint32_t, std::string_view>>({
    {model::Site::refused, "refused"},
    {model::Site::blocking, "blocking"},
    {model::Site::pageable, "pageable"},
    {model::Site::pinned, "pinned"},
    {model::Site::replay, "replay"},
    {model::Site::hidden, "hidden"},
    {model::Site::blocked, "blocked"},
    {model::Site::framework_operator, "operator"},
    {model::Site::collective, "collective"},
});

std::string traits_of(const Label& label) {
  std::string traits(label.status == model::Status::timed ? "" : model::to_string(label.status));
  for (const auto& [flag, name] : trait_names) {
    if ((label.flags & flag) != 0) {
      traits.append(traits.empty() ? "" : " ").append(name);
    }
  }
  return traits;
}

/// Writes only those texts, links and labels that are asked for, and numbers them anew.
class UsedLegend {
 public:
  UsedLegend(const Legend& legend, const analyze::TraceSummary& summary)
      : legend_(legend),
        short_names_(short_kernel_names(summary)),
        new_links_(legend.links.size()),
        new_labels_(legend.labels.size()) {}

  Index label(Index old) {
    if (old != 0 && new_labels_[old] == 0) {
      const Label& entry = legend_.labels[old];
      const std::string& name = legend_.texts[entry.name];
      const auto short_name = short_names_.find(name);
      labels_.push_back(
          {text(entry.name),
           texts_.index_of(short_name != short_names_.end() ? short_name->second : name),
           text(entry.call), text(entry.size), texts_.index_of(traits_of(entry)), link(entry.zone),
           link(entry.stack), link(entry.call_site), entry.bytes});
      new_labels_[old] = static_cast<Index>(labels_.size());
    }
    return new_labels_[old];
  }

  /// The lists of links and labels begin with number 1.
  void move_into(Json& json) {
    Json& texts = json["texts"];
    for (Index index = 0; index < texts_.size(); ++index) {
      texts.push_back(texts_[index]);
    }
    json["links"] = std::move(links_);
    json["labels"] = std::move(labels_);
  }

 private:
  Index text(Index old) { return texts_.index_of(legend_.texts[old]); }

  /// An outer link is written before the links inside it.
  Index link(Index old) {
    std::vector<Index> unwritten;
    for (Index next = old; next != 0 && new_links_[next] == 0; next = legend_.links[next].outer) {
      unwritten.push_back(next);
    }
    for (const Index next : std::views::reverse(unwritten)) {
      const Link& entry = legend_.links[next];
      links_.push_back({new_links_[entry.outer], text(entry.name), text(entry.location),
                        entry.is_library ? 1 : 0});
      new_links_[next] = static_cast<Index>(links_.size());
    }
    return new_links_[old];
  }

  const Legend& legend_;
  std::map<std::string, std::string> short_names_;
  std::vector<Index> new_links_;
  std::vector<Index> new_labels_;
  Interned<std::string> texts_;
  Json links_ = Json::array();
  Json labels_ = Json::array();
};

Json view_json(const std::optional<View>& view) {
  if (!view) {
    return {};
  }
  Json json{{"fromNs", view->time.begin_ns}, {"toNs", view->time.end_ns}};
  if (const std::optional<Slice>& slice = view->selected) {
    json["selected"] =
        fmt::format("{}_{}_{}", slice->lane, slice->time.begin_ns, slice->time.length_ns());
  }
  return json;
}

Json stretch_json(Stretch stretch) {
  return Json::array({stretch.begin_ns, stretch.end_ns});
}

Json group_json(const Group& group) {
  constexpr auto sort_names = std::to_array<std::string_view>({"run", "thread", "device"});
  return {{"run", group.run},
          {"sort", sort_names.at(static_cast<std::size_t>(group.sort))},
          {"process", group.process},
          {"title", group.title}};
}

/// The events of a lane are a flat list of numbers, in which each begin counts from the one before.
/// A slice is its begin, its length and its label. A command goes on with its call: the lane (0 for
/// no call, and below 0 if another command owns it), the time from its begin to the command's, and
/// its length. A bundle is its begin, its length, its label, its count and its total time.
Json lanes_json(const Picture& picture, UsedLegend& used) {
  struct Numbers {
    std::vector<std::int64_t> values;
    std::int64_t latest_begin_ns = 0;

    void add(Stretch time, Index label) {
      const std::int64_t step_ns = time.begin_ns - std::exchange(latest_begin_ns, time.begin_ns);
      values.insert(values.end(), {step_ns, time.length_ns(), label});
    }
  };
  const std::vector<Lane>& lanes = picture.legend.lanes;
  std::vector<Numbers> slices(lanes.size());
  std::vector<Numbers> bundles(lanes.size());
  for (const Slice& slice : picture.events.slices) {
    Numbers& numbers = slices[slice.lane];
    numbers.add(slice.time, used.label(slice.label));
    if (const Style style = lanes[slice.lane].style;
        style == Style::kernel || style == Style::transfer) {
      const std::int64_t lane = slice.call_lane;
      numbers.values.insert(
          numbers.values.end(),
          {slice.owns_call ? lane : -lane,
           lane != 0 ? slice.time.begin_ns - slice.call.begin_ns : 0, slice.call.length_ns()});
    }
  }
  for (const Bundle& bundle : picture.events.bundles) {
    Numbers& numbers = bundles[bundle.lane];
    numbers.add(bundle.time, used.label(bundle.label));
    numbers.values.insert(numbers.values.end(),
                          {static_cast<std::int64_t>(bundle.count), bundle.total_ns});
  }
  Json list = Json::array();
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const Lane& lane = lanes[index];
    list.push_back({{"group", lane.group},
                    {"style", style_names.at(static_cast<std::size_t>(lane.style))},
                    {"level", lane.level},
                    {"title", lane.style == Style::gap ? analyze::idle_cause_names.at(lane.level)
                                                       : std::string_view(lane.title)},
                    {"slices", slices[index].values},
                    {"bundles", bundles[index].values}});
  }
  return list;
}

Json longest_gaps_json(const Picture& picture) {
  Json views = Json::object();
  for (std::size_t cause = 0; cause < analyze::idle_cause_names.size(); ++cause) {
    if (const auto view = longest_gap(picture, static_cast<analyze::IdleCause>(cause))) {
      views[std::string(analyze::idle_cause_names.at(cause))] = view_json(view);
    }
  }
  return views;
}

/// The longest launch of each of the kernels that have the most time, unless it is in a bundle.
Json longest_launches_json(const Picture& picture, const analyze::TraceSummary& summary) {
  constexpr std::size_t max_name_bytes = 200'000;
  const Legend& legend = picture.legend;
  std::map<std::string_view, const Slice*> longest;
  for (const Slice& slice : picture.events.slices) {
    if (legend.lanes[slice.lane].style == Style::kernel) {
      const Slice*& known = longest[legend.texts[legend.labels[slice.label].name]];
      if (known == nullptr || slice.time.length_ns() > known->time.length_ns()) {
        known = &slice;
      }
    }
  }
  const Search search(picture, picture.extent);
  Json views = Json::object();
  std::size_t name_bytes = 0;
  constexpr std::size_t max_kernels = 300;
  for (const analyze::Row& kernel : summary.kernels | std::views::take(max_kernels)) {
    const std::string name = base::valid_utf8(kernel.name);
    name_bytes += name.size();
    const auto launch = longest.find(name);
    const bool is_kept = launch != longest.end() &&
                         launch->second->time.length_ns() >= kernel.totals.duration.most_ns;
    if (is_kept && name_bytes <= max_name_bytes) {
      views[name] = view_json(search.view_around(launch->second->time, 2, *launch->second));
    }
  }
  return views;
}

}  // namespace

std::string timeline_json(const Picture& picture, const analyze::TraceSummary& summary,
                          const std::vector<std::optional<View>>& exhibits) {
  const auto run_json = [](const analyze::RunRow& run) {
    constexpr std::size_t width = 60;
    return base::fit_to_width(base::printable(run.label()), width);
  };
  Json json{{"extent", stretch_json(picture.extent)},
            {"shortest_ns", picture.events.shortest_ns},
            {"windows", list_of(picture.events.windows, stretch_json)},
            {"events_without_lane", picture.legend.events_without_lane},
            {"findings", list_of(exhibits, view_json)},
            {"causes", longest_gaps_json(picture)},
            {"kernels", longest_launches_json(picture, summary)},
            {"runs", list_of(summary.runs, run_json)},
            {"groups", list_of(picture.legend.groups, group_json)}};
  UsedLegend used(picture.legend, summary);
  json["lanes"] = lanes_json(picture, used);
  used.move_into(json);
  return json.dump();
}

}  // namespace kernlap::report::timeline
