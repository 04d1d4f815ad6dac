// Remembers what an exporter has worked out for each site.
#pragma once

#include <cstddef>
#include <unordered_map>

#include "model/event.hpp"

namespace kernlap::exports {

/// What an exporter has worked out for the sites of one run. Each batch lists its sites anew, so a
/// program with more kernels than a batch has events would otherwise pay for that at every event.
template <class Value>
class SiteCache {
 public:
  /// `make()` gives the value of a site that is new. References stay valid until `clear`.
  const Value& get(const model::Site& site, auto make) {
    auto found = values_.find(site);
    if (found == values_.end()) {
      constexpr std::size_t entry_bytes = 200;
      bytes_ += entry_bytes;
      found = values_.emplace(site, make()).first;
    }
    return found->second;
  }

  /// Notes the size of text that is kept for the entries.
  void add_bytes(std::size_t bytes) { bytes_ += bytes; }
  /// Ask between batches, and then clear it, so that memory does not grow with the trace.
  [[nodiscard]] bool is_full() const { return bytes_ > std::size_t{96} << 20; }

  void clear() {
    values_.clear();
    bytes_ = 0;
  }

 private:
  std::unordered_map<model::Site, Value, model::SiteHash> values_;
  std::size_t bytes_ = 0;
};

}  // namespace kernlap::exports
