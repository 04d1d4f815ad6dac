// Finds the fastest right variant of one problem on one device.
//
// Each variant is built, run once to check its output, and screened with a few samples. Those that
// might win then race each other. docs/tuning.md explains the method to users.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "bench/tuning/journal.hpp"
#include "bench/tuning/race.hpp"
#include "bench/tuning/worker.hpp"

namespace kernlap::bench::tuning {

struct Problem {
  Point point;
  /// In the order in which to try them.
  std::vector<Point> variants;
  /// False if `variants` is only a random part of a space that is too large to walk.
  bool is_whole = true;
  bool is_shuffled = false;
  /// The first of these that is within the device's limits is the reference.
  std::vector<Point> references;
};

struct SearchRules {
  RaceRules race;
  std::optional<std::int64_t> timeout_ns;  ///< of one call
  /// With a budget, the search prefers the neighbours of the best variant so far.
  std::optional<std::int64_t> budget_ns;
  bool measures_all = false;
  bool only_builds = false;
};

/// A device, and the workers that run on it.
struct Testbed {
  DeviceFacts device;
  std::string journal_key;
  std::vector<Worker> workers;  ///< never empty
};

struct SearchResult {
  std::map<Point, Variant> variants;  ///< all that were tried
  std::size_t resumed = 0;            ///< how many of them came from the journal
  /// The winner, and then those that tie with it. Empty if nothing was measured.
  std::vector<Point> fastest;
  /// The variant whose output the others were held against.
  std::optional<Point> baseline;
  bool is_reference_idle = false;
};

/// `on_progress` gets the share of the work that is done. Throws Error if the settings do not fit
/// the kernel, if the reference variant fails, or if the device is lost.
SearchResult search(const Plan& plan, const Problem& problem, const SearchRules& rules,
                    Testbed& testbed, Journal& journal,
                    const std::function<void(double)>& on_progress);

}  // namespace kernlap::bench::tuning
