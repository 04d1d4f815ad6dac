// Follows how much memory a program holds on each device, from the calls that take and return it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analyze/totals/event_totals.hpp"

namespace kernlap::analyze {

/// Whether the value of a site's spans is bytes of device memory.
constexpr bool changes_memory(const model::Site& site) {
  return site.kind == model::Kind::call && (site.flags & model::Site::has_value) != 0;
}

/// The bytes that such a span took, or below 0 gave back. It is 0 where they cannot be true.
std::int64_t memory_change_of(const model::Span& span);

/// Threads hand in their calls in any order, so the calls wait in a window until it is settled.
class MemoryUse {
 public:
  /// Times are counted from `origin_ns`.
  explicit MemoryUse(std::int64_t origin_ns = 0) : origin_ns_(origin_ns) {}

  void add(model::Id device, const model::Span& call);
  /// It is the last call.
  std::vector<MemoryTotals> take_totals();

 private:
  struct Change {
    std::int64_t time_ns;
    std::int64_t bytes;
    model::Id device;
  };

  void apply_earliest(std::size_t count);

  std::int64_t origin_ns_;
  std::vector<Change> waiting_;
  std::map<model::Id, MemoryTotals> devices_;
};

}  // namespace kernlap::analyze
