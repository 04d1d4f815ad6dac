// Shares out device time among zones and among call stacks, for web/flame.js to draw.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyze/summary.hpp"
#include "model/catalog.hpp"
#include "report/timeline/picture.hpp"

namespace kernlap::report::timeline {

/// A tree of names, in which the time of a node includes that of the nodes below it.
class FlameTree {
 public:
  struct Node {
    Index parent = 0;       ///< it is lower than the node's own index; the root is 0
    std::string_view sort;  ///< "zone", "function", "kernel" or "transfer"
    Index name = 0;
    std::int64_t total_ns = 0;
  };

  /// Finds or adds the node.
  Index child(Index parent, std::string_view sort, const std::string& name);
  void add_time(Index node, std::int64_t ns);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::string& name_of(const Node& node) const { return names_[node.name]; }

 private:
  Interned<std::string> names_;
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::map<std::tuple<Index, std::string_view, Index>, Index> children_;
};

class FlameGraph {
 public:
  void on_batch(const model::Batch& batch);
  void end_run(const model::Catalog& catalog);

  /// It is "null" if no command has a time.
  [[nodiscard]] std::string json(const analyze::TraceSummary& summary) const;

 private:
  /// Of the run that is being read, by zone, kind and name.
  std::map<std::tuple<model::Id, model::Kind, model::Id>, std::int64_t> times_ns_;
  FlameTree by_zone_;
};

}  // namespace kernlap::report::timeline
