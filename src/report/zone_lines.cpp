#include "report/zone_lines.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "analyze/steps.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {
namespace {

struct ZoneNode {
  ZoneLine line;
  std::size_t parent = 0;
  std::vector<std::size_t> children;
  bool is_shown = false;
};

void add_zone_to_line(const analyze::ZoneRow& zone, ZoneLine& line) {
  line.count += zone.totals.count();
  line.launches += zone.launches;
  analyze::add_to(line.device_ns, zone.device_ns);
  analyze::add_to(line.self_device_ns, zone.self_device_ns);
  if (zone.self_ns) {
    line.host_ns = line.host_ns.value_or(0);
    line.self_ns = line.self_ns.value_or(0);
    analyze::add_to(*line.host_ns, zone.totals.duration.total_ns);
    analyze::add_to(*line.self_ns, *zone.self_ns);
  }
  line.shares.insert(line.shares.end(), zone.shares.begin(), zone.shares.end());
}

/// The first node is the root, which is not shown.
std::vector<ZoneNode> zone_nodes(const analyze::TraceSummary& summary) {
  std::vector<ZoneNode> nodes(1);
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> by_parent_and_name;
  std::vector<std::size_t> node_of_zone;
  for (const analyze::ZoneRow& zone : summary.zones) {
    const std::size_t parent = zone.parent ? node_of_zone[*zone.parent] : 0;
    if (zone.is_operator) {
      node_of_zone.push_back(parent);
      continue;
    }
    const bool is_step =
        summary.steps && analyze::without_step_number(zone.name) == summary.steps->name;
    const std::string_view name = is_step ? summary.steps->name : zone.name;
    const auto [entry, is_new] = by_parent_and_name.try_emplace({parent, name}, nodes.size());
    if (is_new) {
      nodes[parent].children.push_back(nodes.size());
      const std::size_t depth = parent != 0 ? nodes[parent].line.depth + 1 : 0;
      nodes.push_back({.line = {.name = std::string(name), .depth = depth}, .parent = parent});
    }
    add_zone_to_line(zone, nodes[entry->second].line);
    node_of_zone.push_back(entry->second);
  }
  return nodes;
}

/// Marks the longest zones as shown, each with the zones around it, as far as the limit allows.
void mark_shown_zones(std::vector<ZoneNode>& nodes, std::size_t limit) {
  std::vector<std::size_t> order(nodes.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return std::max(nodes[index].line.host_ns.value_or(0), nodes[index].line.device_ns);
  });
  std::size_t room = rows_within(limit, order.size());
  for (const std::size_t index : order) {
    std::vector<std::size_t> missing;
    for (std::size_t at = index; at != 0 && !nodes[at].is_shown; at = nodes[at].parent) {
      missing.push_back(at);
    }
    if (missing.size() <= room) {
      room -= missing.size();
      std::ranges::for_each(missing, [&](std::size_t at) { nodes[at].is_shown = true; });
    }
  }
}

void list_shown_zones(std::vector<ZoneNode>& nodes, std::size_t parent,
                      std::vector<ZoneLine>& listed) {
  std::ranges::stable_sort(nodes[parent].children, std::greater(), [&](std::size_t index) {
    return nodes[index].line.host_ns.value_or(0);
  });
  for (const std::size_t index : nodes[parent].children) {
    if (nodes[index].is_shown) {
      listed.push_back(std::move(nodes[index].line));
      list_shown_zones(nodes, index, listed);
    }
  }
}

}  // namespace

ZoneLines choose_zone_lines(const analyze::TraceSummary& summary, std::size_t limit) {
  std::vector<ZoneNode> nodes = zone_nodes(summary);
  mark_shown_zones(nodes, limit);
  ZoneLines lines;
  list_shown_zones(nodes, 0, lines.shown);
  lines.left_out = nodes.size() - 1 - lines.shown.size();
  return lines;
}

}  // namespace kernlap::report
