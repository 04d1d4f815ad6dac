#include "analyze/totals/graph_replays.hpp"

#include <algorithm>
#include <functional>
#include <string>

namespace kernlap::analyze {

std::uint64_t GraphReplays::hash_of(const model::Catalog& catalog, const model::Site& site) {
  return std::hash<std::string>()(catalog.names[site.name]);
}

void GraphReplays::add(const model::Catalog& catalog, const model::Site& site,
                       std::uint64_t name_hash, const model::Command& command) {
  if (command.id == 0 && command.call_begin_ns == model::missing) {
    return;
  }
  // A replay's commands arrive close together. So one that saw none of this many others is over.
  constexpr std::uint64_t commands_between_closings = 1 << 16;
  if (++uses_ - last_closing_use_ == commands_between_closings) {
    close_replays_before(last_closing_use_);
    last_closing_use_ = uses_;
  }
  const std::uint64_t call =
      command.id != 0 ? command.id : static_cast<std::uint64_t>(command.call_begin_ns);
  const auto [entry, is_new] =
      open_.try_emplace({catalog.queues[site.queue].process, site.backend, call});
  Replay& replay = entry->second;
  GraphTotals& graph = replay.graph;
  if (is_new) {
    replay.extent = {command.start_ns, command.end_ns};
    graph.device = site.device;
  }
  replay.extent = {std::min(replay.extent.begin_ns, command.start_ns),
                   std::max(replay.extent.end_ns, command.end_ns)};
  replay.last_use = uses_;
  graph.call = graph.call != 0 ? graph.call : site.call;
  graph.signature += name_hash;
  ++(site.kind == model::Kind::kernel ? graph.kernels : graph.transfers);
  add_to(graph.device_ns, command.end_ns - command.start_ns);
  if (command.call_begin_ns != model::missing) {
    graph.call_ns = std::max(graph.call_ns, command.call_end_ns - command.call_begin_ns);
  }
}

void GraphReplays::close_replays_before(std::uint64_t use) {
  // A program that builds a new graph for each launch must not fill the memory.
  constexpr std::size_t max_graphs = 4096;
  for (auto entry = open_.begin(); entry != open_.end();) {
    if (entry->second.last_use >= use) {
      ++entry;
      continue;
    }
    GraphTotals& replayed = entry->second.graph;
    replayed.replays.add(entry->second.extent.length_ns());
    GraphKey key(replayed.call, replayed.device, replayed.signature);
    if (graphs_.size() >= max_graphs && !graphs_.contains(key)) {
      replayed.signature = 0;
      key = {replayed.call, replayed.device, 0};
    }
    if (const auto [graph, is_new] = graphs_.try_emplace(key, replayed); !is_new) {
      graph->second.merge(replayed);
    }
    entry = open_.erase(entry);
  }
}

std::vector<GraphTotals> GraphReplays::take_graphs() {
  close_replays_before(uses_ + 1);
  std::vector<GraphTotals> graphs;
  graphs.reserve(graphs_.size());
  for (auto& [key, graph] : graphs_) {
    graphs.push_back(std::move(graph));
  }
  return graphs;
}

}  // namespace kernlap::analyze
