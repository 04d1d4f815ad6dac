#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/catalog.hpp"
#include "trace/pattern.hpp"

namespace kernlap::trace {

/// Which events are wanted, by what they are. Recording and reading choose alike.
struct Selection {
  NameFilter kernels;
  std::vector<std::string> zones;  ///< if not empty, only what is inside a zone that fits one
  std::vector<std::int64_t> pids;  ///< if not empty, only these processes

  [[nodiscard]] bool takes_all() const {
    return kernels.include.empty() && kernels.exclude.empty() && zones.empty() && pids.empty();
  }
};

/// Applies a Selection to the sites of one catalog, and remembers its verdicts on names.
class Selector {
 public:
  explicit Selector(Selection selection) : selection_(std::move(selection)) {}

  bool admits(const Catalog& catalog, const Site& site);

 private:
  enum class Verdict : std::uint8_t { unknown, yes, no };

  bool is_inside(const Catalog& catalog, Id zone);

  Selection selection_;
  std::vector<Verdict> names_;
  std::vector<Verdict> zones_;
};

/// "outer/inner"; empty for no zone.
std::string zone_path(const Catalog& catalog, Id zone);

}  // namespace kernlap::trace
