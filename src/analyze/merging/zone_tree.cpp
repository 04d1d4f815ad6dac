#include "analyze/merging/zone_tree.hpp"

#include <algorithm>

namespace kernlap::analyze {

void ZoneTree::add_run(const model::Catalog& catalog, const RunTotals& run) {
  std::vector<std::size_t> node_of_zone(catalog.zones.end_id(), root);
  for (model::Id id = 1; id < catalog.zones.end_id(); ++id) {
    const std::size_t parent = node_of_zone[catalog.zones[id].parent];
    const std::string& name = catalog.names[catalog.zones[id].name];
    const auto [child, is_new] = nodes_[parent].children.try_emplace(name, nodes_.size());
    node_of_zone[id] = child->second;
    if (is_new) {
      nodes_.push_back({.row = {.name = name, .parent = parent}});
    }
    if (id < run.zones.size()) {
      const ZoneLoad& load = run.zones[id];
      Node& node = nodes_[node_of_zone[id]];
      node.row.self_launches += load.launches;
      add_to(node.row.self_device_ns, load.device_ns);
      node.shaped_calls += load.shaped_calls;
      node.row.throughput.merge({.flops = load.flops, .bytes = load.bytes});
    }
  }
  for (const EventTotals& totals : run.by_key) {
    if (totals.site.kind != model::Kind::range || totals.site.zone == 0) {
      continue;
    }
    Node& node = nodes_[node_of_zone[totals.site.zone]];
    node.row.totals.merge(totals);
    if ((totals.site.flags & model::Site::framework_operator) != 0) {
      node.row.is_operator = true;
      node.row.totals.site.flags |= model::Site::framework_operator;
    }
    if ((totals.site.flags & (model::Site::unnested | model::Site::beside_parent)) == 0) {
      add_to(node.nested_ns, totals.duration.total_ns);
    }
  }
  add_shares(catalog, run, node_of_zone);
  ++runs_;
}

void ZoneTree::add_shares(const model::Catalog& catalog, const RunTotals& run,
                          const std::vector<std::size_t>& node_of_zone) {
  std::vector<ZoneShare> shares(node_of_zone.size(), ZoneShare{.run = runs_});
  for (const EventTotals& totals : run.by_key) {
    if (totals.site.kind == model::Kind::range && totals.duration.count != 0) {
      std::optional<std::int64_t>& host_ns = shares[totals.site.zone].host_ns;
      host_ns = host_ns.value_or(0);
      add_to(*host_ns, totals.duration.total_ns);
    }
  }
  // Going backwards, each zone is complete before it is added to its parent.
  for (auto id = static_cast<model::Id>(shares.size()); id-- > 1;) {
    ZoneShare& share = shares[id];
    add_to(share.device_ns, id < run.zones.size() ? run.zones[id].device_ns : 0);
    add_to(shares[catalog.zones[id].parent].device_ns, share.device_ns);
    ZoneRow& row = nodes_[node_of_zone[id]].row;
    if (!row.is_operator && (share.host_ns || share.device_ns != 0)) {
      row.shares.push_back(share);
    }
  }
}

/// A zone's launches include those of the zones inside it, and its own time leaves theirs out.
void ZoneTree::add_children_to_parents() {
  for (Node& node : nodes_) {
    node.row.launches = node.row.self_launches;
    node.row.device_ns = node.row.self_device_ns;
    node.row.self_ns = node.row.totals.duration.total();
    node.row.self_host_late_ns = node.row.totals.host_late_ns;
  }
  // Going backwards, each node is complete before it is added to its parent.
  for (std::size_t index = nodes_.size() - 1; index != root; --index) {
    Node& node = nodes_[index];
    const ZoneRow& row = node.row;
    ZoneRow& parent = nodes_[*row.parent].row;
    parent.launches += row.launches;
    add_to(parent.device_ns, row.device_ns);
    if (parent.self_ns) {
      parent.self_ns = std::max<std::int64_t>(0, *parent.self_ns - node.nested_ns);
    }
    parent.self_host_late_ns =
        std::max<std::int64_t>(0, parent.self_host_late_ns - row.totals.host_late_ns);
    if (node.is_used || row.totals.count() != 0 || row.launches != 0 || row.device_ns != 0) {
      node.is_used = true;
      nodes_[*row.parent].is_used = true;
    }
  }
}

/// A launch's path ends in the started ranges that were open. Inside a zone or another range, such
/// a part of a path has no time of its own. The range's time is in a row at the top level, so that
/// row gets these launches too.
void ZoneTree::credit_started_ranges() {
  const std::map<std::string, std::size_t>& top_level = nodes_[root].children;
  std::vector<std::size_t> outermost(nodes_.size());
  for (std::size_t index = root + 1; index < nodes_.size(); ++index) {
    const ZoneRow& part = nodes_[index].row;
    outermost[index] = *part.parent == root ? index : outermost[*part.parent];
    const auto namesake = top_level.find(part.name);
    if (part.totals.count() != 0 || namesake == top_level.end() ||
        namesake->second == outermost[index]) {
      continue;
    }
    Node& range = nodes_[namesake->second];
    const bool is_started_range = range.row.totals.count() != 0 && range.nested_ns == 0;
    if (is_started_range) {
      range.row.launches += part.launches;
      add_to(range.row.device_ns, part.device_ns);
      range.row.self_launches += part.self_launches;
      add_to(range.row.self_device_ns, part.self_device_ns);
      range.row.shares.insert(range.row.shares.end(), part.shares.begin(), part.shares.end());
    }
  }
}

/// The work and the time must be those of the same calls. So a zone has no throughput if some calls
/// have no shapes, or if the trace ends before some have launched their kernels.
void ZoneTree::settle_throughputs(bool has_hidden_kernels) {
  for (Node& node : nodes_) {
    ZoneRow& row = node.row;
    const bool is_whole = node.shaped_calls != 0 && node.shaped_calls == row.totals.count() &&
                          row.launches >= node.shaped_calls && !has_hidden_kernels;
    row.throughput = is_whole
                         ? Throughput{row.throughput.flops, row.throughput.bytes, row.device_ns}
                         : Throughput{};
  }
}

void ZoneTree::list_children(std::size_t node, std::optional<std::size_t> listed_parent,
                             std::size_t depth, std::vector<ZoneRow>& rows) {
  std::vector<std::size_t> children;
  for (const auto& [name, child] : nodes_[node].children) {
    if (nodes_[child].is_used) {
      children.push_back(child);
    }
  }
  std::ranges::stable_sort(children, std::greater(), [&](std::size_t child) {
    return nodes_[child].row.totals.duration.total_ns;
  });
  for (const std::size_t child : children) {
    ZoneRow& row = rows.emplace_back(std::move(nodes_[child].row));
    row.parent = listed_parent;
    row.depth = depth;
    list_children(child, rows.size() - 1, depth + 1, rows);
  }
}

std::vector<ZoneRow> ZoneTree::take_rows(bool has_hidden_kernels) {
  add_children_to_parents();
  credit_started_ranges();
  settle_throughputs(has_hidden_kernels);
  std::vector<ZoneRow> rows;
  list_children(root, std::nullopt, 0, rows);
  return rows;
}

}  // namespace kernlap::analyze
