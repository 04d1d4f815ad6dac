// Merges the totals of stacks, from any number of runs, into call sites and host functions.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

class MergedCallSites {
 public:
  /// `totals` is an entry of RunTotals::by_stack.
  void add(const model::Catalog& catalog, const EventTotals& totals);
  /// Fills the summary's lists, the longest first. It is the last call.
  void move_into(TraceSummary& summary);

 private:
  /// The kind, the name and the user's own frames. Stacks that differ only inside libraries are one
  /// call site.
  using SiteKey = std::tuple<model::Kind, std::string, std::vector<Place>>;
  struct Merged {
    CallSite site;
    std::uint64_t stack_count = 0;  ///< the events of the stack that `site` shows
  };

  std::map<SiteKey, Merged> sites_;
  std::map<Place, HostFunction> host_functions_;
};

}  // namespace kernlap::analyze
