#include "report/timeline/flame_graph.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "analyze/steps.hpp"
#include "model/kinds.hpp"
#include "report/json.hpp"
#include "report/timeline/kernel_names.hpp"

namespace kernlap::report::timeline {
namespace {

using analyze::TraceSummary;

std::string_view sort_of_command(model::Kind kind) {
  return kind == model::Kind::kernel ? "kernel" : "transfer";
}

/// The same tree with all steps as one zone, since each step may have a name of its own.
FlameTree with_steps_joined(const FlameTree& tree, const TraceSummary& summary) {
  FlameTree joined;
  std::vector<Index> places{0};
  for (const FlameTree::Node& node : tree.nodes() | std::views::drop(1)) {
    const std::string& name = tree.name_of(node);
    const bool is_step = node.sort == "zone" && summary.steps &&
                         analyze::without_step_number(name) == summary.steps->name;
    places.push_back(
        joined.child(places[node.parent], node.sort, is_step ? summary.steps->name : name));
    if (node.sort != "zone") {
      joined.add_time(places.back(), node.total_ns);
    }
  }
  return joined;
}

/// Stored totals know the device time of each zone, but not of which kernels it is made.
FlameTree tree_of_zone_totals(const TraceSummary& summary) {
  FlameTree tree;
  std::vector<Index> places;
  for (const analyze::ZoneRow& zone : summary.zones) {
    places.push_back(tree.child(zone.parent ? places[*zone.parent] : 0, "zone", zone.name));
    tree.add_time(places.back(), zone.self_device_ns);
  }
  return tree;
}

FlameTree tree_of_commands(const TraceSummary& summary) {
  FlameTree tree;
  for (const auto* rows : {&summary.kernels, &summary.transfers}) {
    for (const analyze::Row& row : *rows) {
      tree.add_time(tree.child(0, sort_of_command(row.totals.site.kind), row.name),
                    row.totals.duration.total_ns);
    }
  }
  return tree;
}

FlameTree tree_of_stacks(const TraceSummary& summary) {
  FlameTree tree;
  for (const analyze::CallSite& site : summary.call_sites) {
    if (!model::is_device_command(site.kind) || !site.total_ns) {
      continue;
    }
    // A site stands for all paths through the libraries, so only its own frames are sure.
    Index node = 0;
    for (const analyze::Place& place : std::views::reverse(site.stack)) {
      if (!place.is_library || place == site.place) {
        node = tree.child(node, "function", analyze::describe(place));
      }
    }
    tree.add_time(tree.child(node, sort_of_command(site.kind), site.name), *site.total_ns);
  }
  return tree;
}

/// Lists the nodes with the most time, each after its parent, as its parent's place in the list,
/// its sort, its time and its name.
Json nodes_json(const FlameTree& tree, const std::map<std::string, std::string>& short_names) {
  constexpr std::size_t max_bytes = 250'000;
  constexpr std::size_t name_width = 200;
  const std::vector<FlameTree::Node>& nodes = tree.nodes();
  std::vector<Index> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index node) { return nodes[node].total_ns; });
  std::vector<std::size_t> places(nodes.size());
  Json list = Json::array();
  std::size_t bytes = 0;
  for (const Index index : order) {
    const FlameTree::Node& node = nodes[index];
    const std::string name = base::valid_utf8(tree.name_of(node));
    const auto known = node.sort == "kernel" ? short_names.find(name) : short_names.end();
    const std::string shown = known != short_names.end()
                                  ? known->second
                                  : base::fit_to_width(base::printable(name), name_width);
    Json entry{places[node.parent], node.sort, node.total_ns, shown};
    bytes += entry.dump().size();
    if (node.total_ns <= 0 || bytes > max_bytes) {
      break;
    }
    places[index] = list.size();
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace

Index FlameTree::child(Index parent, std::string_view sort, const std::string& name) {
  const Index text = names_.index_of(name);
  const auto [entry, is_new] = children_.try_emplace({parent, sort, text}, nodes_.size());
  if (is_new) {
    nodes_.push_back({parent, sort, text});
  }
  return entry->second;
}

void FlameTree::add_time(Index node, std::int64_t ns) {
  for (; node != 0; node = nodes_[node].parent) {
    analyze::add_to(nodes_[node].total_ns, ns);
  }
  analyze::add_to(nodes_.front().total_ns, ns);
}

void FlameGraph::on_batch(const model::Batch& batch) {
  std::vector<std::int64_t> sums_ns(batch.sites.size());
  for (const model::Command& command : batch.commands) {
    if (command.status == model::Status::timed) {
      analyze::add_to(sums_ns[command.site], command.end_ns - command.start_ns);
    }
  }
  for (std::size_t index = 0; index < sums_ns.size(); ++index) {
    const model::Site& site = batch.sites[index];
    if (sums_ns[index] != 0 && !model::marks_an_omission(site)) {
      analyze::add_to(times_ns_[{site.zone, site.kind, site.name}], sums_ns[index]);
    }
  }
}

void FlameGraph::end_run(const model::Catalog& catalog) {
  // A parent's id is lower than its children's, unless the file is damaged.
  std::vector<Index> places(catalog.zones.end_id());
  const auto place_of = [&](model::Id zone) { return zone < places.size() ? places[zone] : 0; };
  for (model::Id id = 1; id < catalog.zones.end_id(); ++id) {
    const model::Zone& zone = catalog.zones[id];
    places[id] = by_zone_.child(place_of(zone.parent), "zone", catalog.names[zone.name]);
  }
  for (const auto& [key, ns] : std::exchange(times_ns_, {})) {
    const auto& [zone, kind, name] = key;
    by_zone_.add_time(by_zone_.child(place_of(zone), sort_of_command(kind), catalog.names[name]),
                      ns);
  }
}

std::string FlameGraph::json(const TraceSummary& summary) const {
  const std::map<std::string, std::string> short_names = short_kernel_names(summary);
  const FlameTree commands = tree_of_commands(summary);
  const std::int64_t total_ns = commands.nodes().front().total_ns;
  Json trees = Json::array();
  const auto add_tree = [&](std::string_view by, const FlameTree& tree, bool is_estimated) {
    if (tree.nodes().front().total_ns > 0) {
      trees.push_back(
          {{"by", by}, {"is_estimated", is_estimated}, {"nodes", nodes_json(tree, short_names)}});
    }
  };
  if (std::ranges::any_of(summary.zones, &analyze::ZoneRow::device_ns)) {
    const bool saw_all_events = by_zone_.nodes().front().total_ns == total_ns;
    add_tree("zone",
             saw_all_events ? with_steps_joined(by_zone_, summary) : tree_of_zone_totals(summary),
             false);
  }
  add_tree("stack", tree_of_stacks(summary),
           std::ranges::any_of(summary.call_sites, &analyze::CallSite::is_estimated));
  add_tree("kernel", commands, false);
  if (trees.empty()) {
    return "null";
  }
  return Json{{"total_ns", total_ns}, {"runs", summary.runs.size()}, {"trees", trees}}.dump();
}

}  // namespace kernlap::report::timeline
