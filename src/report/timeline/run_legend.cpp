#include "report/timeline/run_legend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analyze/places.hpp"
#include "base/text/escaping.hpp"
#include "model/attribute_keys.hpp"
#include "model/work_size.hpp"

namespace kernlap::report::timeline {
namespace {

Group::Sort sort_of_owner(Style style) {
  if (style == Style::unrecorded) {
    return Group::Sort::run;
  }
  const bool is_on_device =
      style == Style::gap || style == Style::kernel || style == Style::transfer;
  return is_on_device ? Group::Sort::device : Group::Sort::thread;
}

std::string short_title(std::string_view text) {
  constexpr std::size_t width = 80;
  return base::fit_to_width(base::printable(text), width);
}

/// "thread 12 (worker)".
std::string numbered_title(std::string_view word, std::int64_t number, const std::string& name) {
  std::string title = fmt::format("{} {}", word, number);
  // PyTorch's names of threads already have this form.
  if (name.starts_with(title + ' ')) {
    return short_title(name);
  }
  return name.empty() || name == title ? title : fmt::format("{} ({})", title, short_title(name));
}

std::string location_of(const analyze::Place& place) {
  if (place.file.empty()) {
    return place.function.empty() ? "" : place.module;
  }
  return place.line != 0 ? fmt::format("{}:{}", place.file, place.line) : place.file;
}

std::string size_text_of(const model::Catalog& catalog, const model::Site& site) {
  for (const model::Attribute& attribute : catalog.attribute_sets[site.attributes].attributes) {
    if (attribute.key == model::attribute_keys::shapes) {
      return attribute.value;
    }
  }
  return site.dimensions != 0 ? model::format_work_size(site) : "";
}

/// The link for an entry of a tree in which a parent's id is lower than its child's. A walk that
/// takes only lower ids cannot go in a circle, even in a damaged file.
Index link_in_tree(model::Id id, std::unordered_map<model::Id, Index>& known, Interned<Link>& links,
                   auto parent_of, auto link_of) {
  std::vector<model::Id> unknown;
  for (; id != 0 && !known.contains(id); id = parent_of(id) < id ? parent_of(id) : 0) {
    unknown.push_back(id);
  }
  Index outer = id != 0 ? known.at(id) : 0;
  for (const model::Id inner : std::views::reverse(unknown)) {
    Link link = link_of(inner);
    link.outer = outer;
    outer = links.index_of(link);
    known[inner] = outer;
  }
  return outer;
}

}  // namespace

Index RunLegend::lane(Style style, model::Id owner, std::uint32_t level) {
  if (const auto known = lanes_.find({style, owner, level}); known != lanes_.end()) {
    return known->second;
  }
  constexpr std::size_t max_lanes = 8192;
  if (legend_.lanes.size() >= max_lanes) {
    return 0;
  }
  const Group::Sort sort = sort_of_owner(style);
  const auto [group, is_new] = groups_.try_emplace({sort, owner}, legend_.groups.size());
  if (is_new) {
    legend_.groups.push_back({.run = run_, .sort = sort});
  }
  legend_.lanes.push_back({.group = group->second, .style = style, .level = level});
  return lanes_[{style, owner, level}] = static_cast<Index>(legend_.lanes.size() - 1);
}

Index RunLegend::draft_label(model::Site site, model::Status status) {
  // The lane tells these.
  site.thread = 0;
  site.queue = 0;
  site.device = 0;
  // A run in which nearly every event has a size of its own would need memory without bound.
  constexpr std::size_t max_full_drafts = std::size_t{1} << 17;
  if (drafts_.size() >= max_full_drafts && !draft_indices_.contains({site, status})) {
    site = {.kind = site.kind, .flags = site.flags, .name = site.name, .call = site.call};
  }
  const auto [entry, is_new] = draft_indices_.try_emplace({site, status}, drafts_.size());
  if (is_new) {
    drafts_.push_back(&entry->first);
  }
  return entry->second;
}

void RunLegend::change_cause(analyze::IdleCause from, analyze::IdleCause to) {
  for (Lane& lane : legend_.lanes | std::views::drop(first_lane_)) {
    if (lane.style == Style::gap && lane.level == static_cast<std::uint32_t>(from)) {
      lane.level = static_cast<std::uint32_t>(to);
    }
  }
}

void RunLegend::finish(const model::Catalog& catalog, model::DeviceNumbers& devices,
                       SliceStore& store) {
  name_groups(catalog, devices);
  name_queues(catalog);
  std::vector<Index> labels(drafts_.size());
  store.change_labels([&](Index lane, Index& label) {
    if (lane < first_lane_ || label == 0) {
      return;
    }
    if (labels[label] == 0) {
      labels[label] = legend_.labels.index_of(label_of(catalog, *drafts_[label]));
    }
    label = labels[label];
  });
}

void RunLegend::name_groups(const model::Catalog& catalog, model::DeviceNumbers& devices) {
  // The summary numbers the unused devices too.
  devices.of(catalog, catalog.devices.end_id() - 1);
  for (const auto& [owner, index] : groups_) {
    const auto& [sort, id] = owner;
    Group& group = legend_.groups[index];
    if (sort == Group::Sort::device) {
      group.title =
          id != 0 && id < catalog.devices.end_id()
              ? numbered_title("device", *devices.of(catalog, id), catalog.devices[id].name)
              : "unknown device";
    } else if (sort == Group::Sort::thread && id == 0) {
      group.title = "unknown thread";
    } else if (sort == Group::Sort::thread) {
      const model::Thread& thread = catalog.threads[id];
      const model::Process& process = catalog.processes[thread.process];
      group.process = numbered_title("process", process.pid, process.name);
      const bool has_own_name =
          thread.name != process.name && !thread.name.ends_with(fmt::format("({})", process.name));
      group.title = numbered_title("thread", thread.tid, has_own_name ? thread.name : "");
    }
  }
}

void RunLegend::name_queues(const model::Catalog& catalog) {
  for (const auto& [key, index] : lanes_) {
    const auto& [style, device, queue_id] = key;
    if (style != Style::kernel && style != Style::transfer) {
      continue;
    }
    const std::string& word = catalog.backends[catalog.devices[device].backend].queue_word;
    const model::Queue& queue = catalog.queues[queue_id];
    std::string& title = legend_.lanes[index].title;
    title = word.empty() ? "queue" : short_title(word);
    if (queue_id != 0) {
      title += fmt::format(" {}", queue.number);
    }
    if (queue.process != catalog.queues[1].process) {
      title += fmt::format(" of {}", catalog.processes[queue.process].pid);
    }
  }
}

Index RunLegend::text_of(std::string_view text) {
  constexpr std::size_t max_bytes = 16'384;
  return legend_.texts.index_of(base::valid_utf8(text.substr(0, max_bytes)));
}

Index RunLegend::link_of_zone(const model::Catalog& catalog, model::Id zone) {
  return link_in_tree(
      zone, zone_links_, legend_.links, [&](model::Id id) { return catalog.zones[id].parent; },
      [&](model::Id id) { return Link{.name = text_of(catalog.names[catalog.zones[id].name])}; });
}

Index RunLegend::link_of_stack(const model::Catalog& catalog, model::Id stack) {
  return link_in_tree(
      stack, stack_links_, legend_.links, [&](model::Id id) { return catalog.stacks[id].caller; },
      [&](model::Id id) {
        const analyze::Place place = analyze::place_of(catalog, catalog.stacks[id].frame);
        return Link{.name = text_of(analyze::function_label(place)),
                    .location = text_of(location_of(place)),
                    .is_library = place.is_library};
      });
}

Label RunLegend::label_of(const model::Catalog& catalog, const Draft& draft) {
  const model::Site& site = draft.site;
  // Only the edge of a window hides a range, so its name is not one that a filter has left out.
  if ((site.flags & model::Site::hidden) != 0 && site.kind != model::Kind::range) {
    return {.flags = model::Site::hidden};
  }
  // The zone of a range is the range itself.
  const bool is_range = site.kind == model::Kind::range && site.zone != 0;
  const model::Zone& zone = catalog.zones[site.zone];
  Label label{.name = text_of(catalog.names[is_range ? zone.name : site.name]),
              .call = text_of(catalog.names[site.call]),
              .size = text_of(size_text_of(catalog, site)),
              .zone = link_of_zone(catalog, is_range ? zone.parent : site.zone),
              .stack = link_of_stack(catalog, site.stack),
              .bytes = site.bytes,
              .flags = site.flags,
              .status = draft.status};
  Index own_frame = label.stack;
  while (legend_.links[own_frame].is_library) {
    own_frame = legend_.links[own_frame].outer;
  }
  label.call_site = own_frame != 0 ? own_frame : label.stack;
  return label;
}

}  // namespace kernlap::report::timeline
