// Merges the zones of several runs into one tree, by their paths.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

class ZoneTree {
 public:
  void add_run(const model::Catalog& catalog, const RunTotals& run);
  /// Lists each zone before those inside it, and the longer of two siblings first. It is the last
  /// call. Where kernels are hidden, operators would seem too fast, and so get no throughput.
  std::vector<ZoneRow> take_rows(bool has_hidden_kernels);

 private:
  static constexpr std::size_t root = 0;

  struct Node {
    ZoneRow row;                     ///< its `parent` is an index of `nodes_` until it is listed
    std::int64_t nested_ns = 0;      ///< of its time, what lies inside its parent's
    std::uint64_t shaped_calls = 0;  ///< those whose work is in the throughput of `row`
    bool is_used = false;            ///< whether it, or a zone inside it, has anything to show
    std::map<std::string, std::size_t> children;
  };

  void add_shares(const model::Catalog& catalog, const RunTotals& run,
                  const std::vector<std::size_t>& node_of_zone);
  void add_children_to_parents();
  void credit_started_ranges();
  void settle_throughputs(bool has_hidden_kernels);
  void list_children(std::size_t node, std::optional<std::size_t> listed_parent, std::size_t depth,
                     std::vector<ZoneRow>& rows);

  std::vector<Node> nodes_ = std::vector<Node>(1);  ///< a parent stands before its children
  std::size_t runs_ = 0;
};

}  // namespace kernlap::analyze
