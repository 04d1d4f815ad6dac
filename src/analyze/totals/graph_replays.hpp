// Gathers the commands of graphs and command buffers into replays, and the replays into graphs.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "analyze/totals/event_totals.hpp"
#include "model/catalog.hpp"

namespace kernlap::analyze {

/// The commands of a replay share their host call. A trace does not say which graph was replayed,
/// so replays that run the same commands count as one graph.
class GraphReplays {
 public:
  /// A hash of a command's name, to be worked out once for each site.
  static std::uint64_t hash_of(const model::Catalog& catalog, const model::Site& site);

  /// `command` is timed.
  void add(const model::Catalog& catalog, const model::Site& site, std::uint64_t name_hash,
           const model::Command& command);
  /// It is the last call.
  std::vector<GraphTotals> take_graphs();

 private:
  struct Replay {
    GraphTotals graph;  ///< without its distribution
    Stretch extent;
    std::uint64_t last_use = 0;
  };
  /// The process, the back end, and the id or else the time of the call.
  using ReplayKey = std::tuple<model::Id, model::BackendId, std::uint64_t>;
  /// The call's name, the device, and the hash of the commands.
  using GraphKey = std::tuple<model::Id, model::Id, std::uint64_t>;

  /// Ends the replays that have had no command since `use`.
  void close_replays_before(std::uint64_t use);

  std::map<ReplayKey, Replay> open_;
  std::map<GraphKey, GraphTotals> graphs_;
  std::uint64_t uses_ = 0;
  std::uint64_t last_closing_use_ = 0;
};

}  // namespace kernlap::analyze
