#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <set>

#include "base/thread.hpp"
#include "kernlap/instrument.hpp"
#include "library/capture.hpp"
#include "library/local_collector.hpp"
#include "library/misuse.hpp"
#include "model/selection.hpp"

namespace kernlap {
namespace {

constexpr std::int64_t still_open = std::numeric_limits<std::int64_t>::max();

std::optional<Duration> stamp_of(std::int64_t ns) {
  return ns != model::missing ? std::optional(Duration(ns)) : std::nullopt;
}

KernelLaunch launch_at(const model::Catalog& catalog, const model::Site& site) {
  return {.name = catalog.names[site.name],
          .zones = model::zone_path(catalog, site.zone),
          .device = catalog.devices[site.device].name,
          .global_size = {site.global.begin(), site.global.begin() + site.dimensions},
          .local_size = {site.local.begin(),
                         site.local.begin() + (site.local[0] != 0 ? site.dimensions : 0)}};
}

/// "conv1/im2col/gemm [1024x64/16x16]".
std::string label_of(const KernelLaunch& launch) {
  std::string label = launch.zones.empty() ? launch.name : launch.zones + '/' + launch.name;
  if (!launch.global_size.empty()) {
    label += fmt::format(" [{}{}{}]", fmt::join(launch.global_size, "x"),
                         launch.local_size.empty() ? "" : "/", fmt::join(launch.local_size, "x"));
  }
  return label;
}

Measurement time_or_cause(std::string name, std::optional<Duration> time, Scale scale,
                          const std::string& cause) {
  Measurement measurement = Measurement::of_time(std::move(name), time.value_or(Duration()), scale);
  if (!time) {
    measurement.value.reset();
    measurement.cause = cause;
  }
  return measurement;
}

}  // namespace

class KERNLAP_LOCAL KernelInstrument::State final : public model::Sink {
 public:
  struct Total {
    std::uint64_t launches = 0;
    std::uint64_t untimed = 0;
    Duration time{};
  };

  /// What an iteration or a test has missed so far.
  struct Losses {
    std::uint64_t dropped_before = 0;  ///< launches that had been dropped when it began
    bool was_paused = false;
  };

  struct QueuedLaunch {
    KernelLaunch launch;
    model::Id queue;
  };

  explicit State(Report chosen) : report(chosen) {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    for (const model::Command& command : batch.commands) {
      const model::Site& site = batch.sites[command.site];
      if (catalog.threads[site.thread].tid == own_thread) {
        own_queues.insert(site.queue);
      }
      const std::int64_t call_ns =
          command.call_begin_ns != model::missing ? command.call_begin_ns : command.start_ns;
      const auto window =
          std::ranges::upper_bound(windows, call_ns, {}, [](const Window& it) { return it.to.ns; });
      if (site.kind != model::Kind::kernel || (site.flags & model::Site::hidden) != 0 ||
          window == windows.end() || call_ns < window->from.ns) {
        continue;
      }
      KernelLaunch launch = launch_at(catalog, site);
      launch.status = model::to_string(command.status);
      launch.queued = stamp_of(command.queued_ns);
      launch.submitted = stamp_of(command.submit_ns);
      launch.start = stamp_of(command.start_ns);
      launch.end = stamp_of(command.end_ns);
      Total& total = totals[label_of(launch)];
      ++total.launches;
      total.untimed += launch.duration() ? 0 : 1;
      total.time += launch.duration().value_or(Duration());
      if (window + 1 == windows.end()) {
        latest.emplace(call_ns, QueuedLaunch{std::move(launch), site.queue});
      }
    }
  }

  void on_progress(const model::Catalog& /*catalog*/, const model::Progress& progress) override {
    dropped = progress.dropped_kernels;
  }

  /// Waits for the launches of every iteration so far. Returns what is known to be missing.
  std::vector<Measurement> collect(const Losses& losses) {
    library::require_iteration(!windows.empty() && windows.back().to.ns != still_open, "kernels");
    bool is_any_captured = false;
    for (const Window& window : windows) {
      is_any_captured = subscription.synchronize(window.from, window.to);
    }
    std::vector<Measurement> gaps;
    const auto add_gap = [&](std::string cause) {
      gaps.push_back(
          {is_any_captured ? "other kernels" : "kernels", std::nullopt, "", std::move(cause)});
    };
    for (const library::EarlyStart& start : library::early_starts()) {
      add_gap(start.message);
    }
    if (!is_any_captured && gaps.empty()) {
      add_gap(library::nothing_is_captured);
    }
    if (is_any_captured && losses.was_paused) {
      add_gap(
          "recording was paused, so any launches of that time were not seen; call "
          "kernlap::resume() before start()");
    }
    subscription.exclusively([&] {
      windows.erase(windows.begin(), windows.end() - 1);
      if (dropped != losses.dropped_before) {
        add_gap(fmt::format("{} launches were dropped", dropped - losses.dropped_before));
      }
    });
    return gaps;
  }

  /// Waits for the latest iteration's launches, and throws if some cannot have been seen.
  void require_all_launches() {
    const std::vector<Measurement> gaps = collect(iteration_losses);
    if (!gaps.empty()) {
      throw Error("the launches are unavailable: " + gaps[0].cause);
    }
  }

  /// Ends the open iteration. Nothing else may use this state meanwhile.
  void close_window(const library::Moment& now) {
    windows.back().to = now;
    iteration_losses.was_paused = library::was_paused_between(windows.back().from, now);
    test_losses.was_paused = test_losses.was_paused || iteration_losses.was_paused;
  }

  struct Window {
    library::Moment from;
    library::Moment to{record::latest_ticks, still_open};
  };

  const Report report;
  const std::int64_t own_thread = base::thread_id();
  // The collector's thread uses these too.
  std::deque<Window> windows;  ///< the iterations whose launches may still come
  std::multimap<std::int64_t, QueuedLaunch> latest;
  std::set<model::Id> own_queues;
  std::map<std::string, Total> totals;
  std::uint64_t dropped = 0;
  Losses test_losses;
  Losses iteration_losses;
  library::Subscription subscription{*this};
};

KernelInstrument::KernelInstrument(Report report, detail::CaptureIsSetUp /*unused*/)
    : state_(std::make_unique<State>(report)) {}

KernelInstrument::~KernelInstrument() = default;

void KernelInstrument::begin_test() {
  state_->subscription.exclusively([&] {
    state_->windows.clear();
    state_->totals.clear();
    state_->test_losses = {.dropped_before = state_->dropped};
  });
}

void KernelInstrument::start() {
  State& state = *state_;
  const library::Moment now = state.subscription.now();
  state.subscription.exclusively([&] {
    if (!state.windows.empty() && state.windows.back().to.ns == still_open) {
      state.close_window(now);
    }
    state.windows.push_back({now});
    state.latest.clear();
    state.iteration_losses = {.dropped_before = state.dropped};
  });
}

void KernelInstrument::stop() {
  const library::Moment now = state_->subscription.now();
  state_->subscription.exclusively([&] {
    library::require_start(!state_->windows.empty() && state_->windows.back().to.ns == still_open,
                           id());
    state_->close_window(now);
  });
}

std::vector<KernelLaunch> KernelInstrument::launches() {
  state_->require_all_launches();
  std::vector<KernelLaunch> list;
  state_->subscription.exclusively([&] {
    for (const auto& [call_ns, queued] : state_->latest) {
      list.push_back(queued.launch);
    }
  });
  return list;
}

KernelInstrument::OwnLaunches KernelInstrument::own_launches() {
  state_->require_all_launches();
  OwnLaunches own;
  state_->subscription.exclusively([&] {
    for (const auto& [call_ns, queued] : state_->latest) {
      if (state_->own_queues.empty() || state_->own_queues.contains(queued.queue)) {
        own.launches.push_back(queued.launch);
      } else {
        ++own.others;
      }
    }
  });
  return own;
}

std::vector<Measurement> KernelInstrument::iteration_measurements(Scale scale) {
  std::vector<Measurement> list = state_->collect(state_->iteration_losses);
  std::map<std::string, std::uint64_t> repeats;
  state_->subscription.exclusively([&] {
    for (const auto& [call_ns, queued] : state_->latest) {
      const KernelLaunch& launch = queued.launch;
      std::string label = label_of(launch);
      label += fmt::format(" #{}", ++repeats[label]);
      const std::string cause = launch.status == "timed" ? "the driver gave no such stamp"
                                                         : "the launch is " + launch.status;
      if (state_->report == Report::durations) {
        list.push_back(time_or_cause(label, launch.duration(), scale, cause));
        continue;
      }
      for (const auto& [stage, time] : {std::pair(" queued", launch.queued),
                                        {" submitted", launch.submitted},
                                        {" start", launch.start},
                                        {" end", launch.end}}) {
        list.push_back(time_or_cause(label + stage, time, scale, cause));
      }
    }
  });
  return list;
}

std::vector<Measurement> KernelInstrument::test_measurements(Scale scale) {
  std::vector<Measurement> list = state_->collect(state_->test_losses);
  state_->subscription.exclusively([&] {
    for (const auto& [label, total] : state_->totals) {
      list.push_back(
          time_or_cause(label, total.untimed == 0 ? std::optional(total.time) : std::nullopt, scale,
                        fmt::format("{} of its launches have no time", total.untimed)));
      list.push_back({label + " launches", static_cast<double>(total.launches), "count"});
    }
  });
  return list;
}

}  // namespace kernlap
