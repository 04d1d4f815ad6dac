#include "report/timeline/exhibits.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "base/text/escaping.hpp"

namespace kernlap::report::timeline {
namespace {

using analyze::Change;
using analyze::IdleCause;
using Found = std::optional<View>;

// How many events make a pattern plain to see.
constexpr std::size_t few_events = 4;
constexpr std::size_t many_events = 12;

Filter of_style(Style style, std::uint32_t flags = 0) {
  return [=](const Lane& lane, const Label& label, std::int64_t /*length_ns*/) {
    return lane.style == style && (label.flags & (flags | model::Site::hidden)) == flags;
  };
}

Filter gaps_of(IdleCause cause) {
  return [=](const Lane& lane, const Label& /*label*/, std::int64_t /*length_ns*/) {
    return lane.style == Style::gap && lane.level == static_cast<std::uint32_t>(cause);
  };
}

bool is_any_command(const Lane& lane, const Label& /*label*/, std::int64_t /*length_ns*/) {
  return lane.style == Style::kernel || lane.style == Style::transfer;
}

/// A finding, and all that is needed to look for its events.
struct Case {
  const analyze::Finding& finding;
  const analyze::TraceSummary& summary;
  const Picture& picture;
  Search search;

  [[nodiscard]] const std::string& text(Index index) const { return picture.legend.texts[index]; }

  [[nodiscard]] Filter named(Style style, const std::string& name) const {
    return [this, style, wanted = base::valid_utf8(name)](const Lane& lane, const Label& label,
                                                          std::int64_t /*length_ns*/) {
      return lane.style == style && text(label.name) == wanted;
    };
  }
  [[nodiscard]] Filter its_kernel() const { return named(Style::kernel, finding.kernel); }

  /// The kernels that are collectives, or else those that are not.
  [[nodiscard]] Filter collectives(bool are_wanted = true) const {
    std::set<std::string> names;
    for (const analyze::Row& kernel : summary.kernels) {
      if ((kernel.totals.site.flags & model::Site::collective) != 0) {
        names.insert(base::valid_utf8(kernel.name));
      }
    }
    return [this, names, are_wanted](const Lane& lane, const Label& label, std::int64_t /*ns*/) {
      return lane.style == Style::kernel && names.contains(text(label.name)) == are_wanted;
    };
  }

  /// How much of each slice the slices that fit the filter cover, in the same run. With
  /// `in_its_group`, only those of the same thread or device count.
  [[nodiscard]] std::function<std::int64_t(const Slice&)> covered_by(const Filter& filter,
                                                                     bool in_its_group) const {
    const auto owner_of = [&legend = picture.legend, in_its_group](const Slice& slice) {
      const Index group = legend.lanes[slice.lane].group;
      return in_its_group ? group : legend.groups[group].run;
    };
    std::map<Index, std::vector<Slice>> slices;
    for (const Slice& slice : Search(picture, picture.extent).slices_and_bundles(filter)) {
      slices[owner_of(slice)].push_back(slice);
    }
    const std::map<Index, Cover> covers(slices.begin(), slices.end());
    return [owner_of, covers](const Slice& slice) {
      const auto cover = covers.find(owner_of(slice));
      return cover != covers.end() ? cover->second.of(slice.time) : 0;
    };
  }
};

/// A gap that is filled by the code that the finding names, or else any gap of the cause.
Found show_gap_of_culprit(const Case& it, IdleCause cause) {
  if (it.finding.place) {
    const std::string range = base::valid_utf8(it.finding.place->function);
    const std::string function = base::valid_utf8(analyze::function_label(*it.finding.place));
    const Filter is_culprit = [&](const Lane& lane, const Label& label, std::int64_t /*ns*/) {
      return lane.style == Style::sample
                 ? it.text(it.picture.legend.links[label.call_site].name) == function
                 : lane.style == Style::zone && it.text(label.name) == range;
    };
    if (Found view = it.search.weightiest(gaps_of(cause), it.covered_by(is_culprit, false))) {
      return view;
    }
  }
  return it.search.weightiest(gaps_of(cause));
}

Found show_late_host(const Case& it) {
  return show_gap_of_culprit(it, IdleCause::host_late);
}

Found show_largest_cause(const Case& it) {
  const auto busiest =
      std::ranges::max_element(it.summary.devices, {}, &analyze::DeviceRow::busy_ns);
  const auto& times_ns = busiest->idle->values;
  const auto cause = static_cast<IdleCause>(std::ranges::max_element(times_ns) - times_ns.begin());
  return show_gap_of_culprit(it, cause);
}

Found show_round_trips(const Case& it) {
  const Found view = it.search.series(gaps_of(IdleCause::round_trip), many_events);
  return view ? view : it.search.series(of_style(Style::wait), many_events);
}

Found show_waits_of_steps(const Case& it) {
  const std::string name = base::valid_utf8(it.summary.causes.trials[Change::no_waits].name);
  const Filter is_that_wait = [&](const Lane& lane, const Label& label, std::int64_t /*ns*/) {
    const bool waits = lane.style == Style::wait || (label.flags & model::Site::blocking) != 0;
    return waits && (it.text(label.name) == name || it.text(label.call) == name);
  };
  return it.search.series(is_that_wait, few_events);
}

/// Kernels that a full queue runs back to back would show nothing, so it looks for gaps first.
Found show_short_kernels(const Case& it) {
  const Found view = it.search.series(gaps_of(IdleCause::launch_latency), 2 * many_events);
  const bool is_mostly_gaps = it.summary.causes.launch_gaps >= 2 * many_events;
  return view && is_mostly_gaps ? view : it.search.series(of_style(Style::kernel), 2 * many_events);
}

Found show_tiny_transfers(const Case& it) {
  constexpr std::uint64_t tiny_bytes = 4096;
  const Filter is_tiny = [](const Lane& lane, const Label& label, std::int64_t /*length_ns*/) {
    return lane.style == Style::transfer && label.bytes != 0 && label.bytes <= tiny_bytes;
  };
  return it.search.series(is_tiny, many_events);
}

Found show_transfer(const Case& it) {
  return it.search.weightiest(of_style(Style::transfer));
}

Found show_pageable_transfer(const Case& it) {
  return it.search.weightiest(of_style(Style::transfer, model::Site::pageable));
}

Found show_long_build(const Case& it) {
  return it.search.weightiest(of_style(Style::build));
}

Found show_builds(const Case& it) {
  return it.search.series(of_style(Style::build), few_events);
}

Found show_allocations(const Case& it) {
  const std::string& name = it.summary.causes.trials[Change::no_repeated_allocations].name;
  return it.search.series(it.named(Style::call, name), few_events);
}

Found show_chain(const Case& it) {
  const Found view = it.search.series(gaps_of(IdleCause::dependency), few_events);
  return view ? view : it.search.series(is_any_command, many_events);
}

Found show_exposed_collective(const Case& it) {
  const auto hidden_ns = it.covered_by(it.collectives(false), true);
  return it.search.weightiest(it.collectives(), [&](const Slice& collective) {
    return collective.time.length_ns() - hidden_ns(collective);
  });
}

Found show_all_work(const Case& it) {
  Found view = it.search.all(is_any_command);
  if (view) {
    view->selected.reset();
  }
  return view;
}

/// The other ranks wait for a straggler inside their collectives.
Found show_uneven_ranks(const Case& it) {
  if (!it.summary.straggler || it.summary.runs.size() == 1) {
    return show_all_work(it);
  }
  const std::size_t late_run = it.summary.participants.at(it.summary.straggler->participant).run;
  const Filter is_collective = it.collectives();
  return it.search.weightiest([&](const Lane& lane, const Label& label, std::int64_t length_ns) {
    return it.picture.legend.groups[lane.group].run != late_run &&
           is_collective(lane, label, length_ns);
  });
}

/// Where the finding is about many kernels, the one that took longest to start stands for them.
Found show_first_launch(const Case& it) {
  const auto kernel =
      std::ranges::max_element(it.summary.kernels, {}, [&](const analyze::Row& row) {
        const bool is_meant = row.name == it.finding.kernel;
        return std::pair(is_meant, row.totals.first_lead_ns + (is_meant ? row.totals.first_ns : 0));
      });
  const analyze::EventTotals& totals = kernel->totals;
  const std::int64_t start_ns =
      std::clamp(totals.first_start_ns - it.picture.origin_ns, -latest_time_ns, latest_time_ns);
  const std::vector<Slice> launches =
      Search(it.picture, {start_ns, start_ns}).slices(it.named(Style::kernel, kernel->name));
  return it.search.view_around({start_ns - std::min(totals.first_lead_ns, latest_time_ns),
                                start_ns + std::min(totals.first_ns, latest_time_ns)},
                               0.5, launches.empty() ? std::nullopt : std::optional(launches[0]));
}

Found show_launch(const Case& it) {
  return it.search.weightiest(it.its_kernel());
}

Found show_two_speeds(const Case& it) {
  const Found view = it.search.contrast(it.its_kernel());
  return view ? view : it.search.series(it.its_kernel(), many_events);
}

Found show_all_launches(const Case& it) {
  return it.search.all(it.its_kernel());
}

struct Exhibit {
  std::string_view code;
  Found (*show)(const Case& it);
};

constexpr auto exhibits_by_code = std::to_array<Exhibit>({
    {"builds_dominate", show_long_build},
    {"device_imbalance", show_all_work},
    {"device_underused", show_launch},
    {"exposed_communication", show_exposed_collective},
    {"host_busy", show_late_host},
    {"mostly_idle", show_largest_cause},
    {"pageable_memory", show_pageable_transfer},
    {"queue_chain", show_chain},
    {"rank_imbalance", show_uneven_ranks},
    {"repeated_allocations", show_allocations},
    {"repeated_builds", show_builds},
    {"short_kernels", show_short_kernels},
    {"slow_first_launch", show_first_launch},
    {"slowing_kernel", show_all_launches},
    {"tiny_transfers", show_tiny_transfers},
    {"transfers_dominate", show_transfer},
    {"two_speeds", show_two_speeds},
    {"wait_per_launch", show_round_trips},
    {"wait_per_step", show_waits_of_steps},
});

}  // namespace

std::optional<View> exhibit_of(const analyze::Finding& finding,
                               const analyze::TraceSummary& summary, const Picture& picture,
                               Stretch within) {
  for (const Exhibit& exhibit : exhibits_by_code) {
    if (exhibit.code == finding.code) {
      return exhibit.show({finding, summary, picture, Search(picture, within)});
    }
  }
  return std::nullopt;
}

std::optional<View> usual_work(const Picture& picture) {
  return Search(picture, picture.extent).series(is_any_command, many_events);
}

std::optional<View> longest_gap(const Picture& picture, IdleCause cause) {
  return Search(picture, picture.extent).longest(gaps_of(cause));
}

}  // namespace kernlap::report::timeline
