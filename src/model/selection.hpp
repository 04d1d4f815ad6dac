// Says which part of a run is wanted, and decides for each site whether it belongs to that part.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text/pattern.hpp"
#include "model/catalog.hpp"

namespace kernlap::model {

/// Which part of a run is wanted. Recording and reading choose alike.
struct Selection {
  base::NameFilter kernels;
  std::vector<std::string> zones;   ///< if not empty, only what is inside a zone that fits one
  std::vector<std::int64_t> pids;   ///< if not empty, only these processes
  std::vector<std::int64_t> ranks;  ///< if not empty, only the runs of these ranks
  /// A window of time, counted from the start of the earliest run. An event counts where it begins.
  std::optional<std::int64_t> from_ns;
  std::optional<std::int64_t> to_ns;

  /// Whether every event is wanted, if only it lies in the window.
  [[nodiscard]] bool takes_every_site() const {
    return kernels.include.empty() && kernels.exclude.empty() && zones.empty() && pids.empty();
  }
  /// Whether any event of a run that is wanted may be left out.
  [[nodiscard]] bool cuts_events() const { return !takes_every_site() || from_ns || to_ns; }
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

/// Returns a path such as "outer/inner", which is empty for no zone.
std::string zone_path(const Catalog& catalog, Id zone);

}  // namespace kernlap::model
