// Turns the idle time of sampled stacks and of ranges into the names of the host's code.
#pragma once

#include <compare>
#include <cstdint>
#include <tuple>
#include <vector>

#include "analyze/causes/api_lines.hpp"
#include "analyze/causes/causes.hpp"
#include "analyze/totals/event_totals.hpp"
#include "model/catalog.hpp"

namespace kernlap::analyze {

/// What tells host samples apart.
struct SampleLabel {
  model::Id stack = 0;
  model::Id blocked_in = 0;  ///< a name
  bool is_blocked = false;

  auto operator<=>(const SampleLabel&) const = default;
};

/// Knows which of the host's code calls the device's API, and which does work of its own.
class HostCode {
 public:
  /// The sites of `events` tell from which lines the API is called.
  HostCode(const model::Catalog& catalog, const std::vector<ZoneLoad>& zone_loads,
           const model::Batch& events);

  /// Fills in `host_during_idle` and the culprits, from the samples if there are any, and else from
  /// the ranges. `sample_times` is by label, and `range_times` by zone.
  void name_idle_time(const std::vector<SampleLabel>& labels,
                      const std::vector<PhaseTimes>& sample_times,
                      const std::vector<PhaseTimes>& range_times, Causes& causes) const;

  /// Whether the site's events are samples or ranges of that culprit.
  [[nodiscard]] bool belongs_to(const model::Site& site, const Culprit& culprit) const;

 private:
  /// A function, its file and its module. The unnamed functions of a module count as one, or the
  /// addresses of one loop would each look like a small function.
  using FunctionKey = std::tuple<model::Id, model::Id, model::Id>;

  /// The idle time of one label, with the function that is held responsible for it.
  struct Share {
    FunctionKey function;
    model::Id frame = 0;  ///< 0 for a range
    SampleLabel label;
    PhaseTimes times;
    bool calls_api = false;
  };
  using SharesByFunction = std::vector<std::vector<Share>>;

  [[nodiscard]] std::vector<Share> shares_of_samples(const std::vector<SampleLabel>& labels,
                                                     const std::vector<PhaseTimes>& times) const;
  /// With `rolls_up`, a range that launches nothing stands for all the ranges inside it.
  [[nodiscard]] std::vector<Share> shares_of_ranges(const std::vector<PhaseTimes>& times,
                                                    bool rolls_up) const;
  static SharesByFunction by_function(std::vector<Share> shares);
  [[nodiscard]] Place place_of_share(const Share& share) const;
  [[nodiscard]] std::vector<HostIdleRow> rows_of(const SharesByFunction& functions) const;
  [[nodiscard]] std::vector<Culprit> culprits_of(const SharesByFunction& functions,
                                                 HostPhase phase) const;
  void describe_stack(const SampleLabel& label, model::Id site_frame, Culprit& culprit) const;

  const model::Catalog& catalog_;
  ApiLines api_lines_;
  std::vector<bool> zone_launches_;  ///< by id: whether anything is enqueued within the zone
};

}  // namespace kernlap::analyze
