// Gathers the events of all processes, and hands them to a sink in batches.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collect/catalog_builder.hpp"
#include "collect/device_clock.hpp"
#include "collect/site_pool.hpp"
#include "collect/stack_table.hpp"
#include "collect/tick_converter.hpp"
#include "model/selection.hpp"
#include "model/sink.hpp"

namespace kernlap::collect {

/// Stands in for the site of an event that is not wanted.
inline constexpr SitePool::Index unwanted = std::numeric_limits<SitePool::Index>::max();

/// One device as one process sees it.
struct ClockedDevice {
  model::Id device = 0;
  DeviceClock clock;
  std::vector<EndedCommand> ended;  ///< each holds its site
  bool held_back = false;           ///< its very first command has waited for a second one
  std::optional<std::int64_t> waiting_since_ns;  ///< for a better fit than `ended` allows
};

/// What a command takes from its host call. Work without a call has no ticks.
struct CallTimes {
  model::CallId id = 0;
  Ticks begin = record::no_ticks;
  Ticks end = record::no_ticks;
};

class Assembler {
 public:
  Assembler(model::Run run, model::Selection selection, base::TickSource source, model::Sink& sink);

  /// Interns the site. Where a filter leaves it out, a kernel, a transfer or a build gets an
  /// anonymous site with Site::hidden, because its time is not idle; the rest get `unwanted`.
  SitePool::Index site(const model::Site& site);
  /// The anonymous site of such work.
  SitePool::Index hidden_site(const model::Site& site);

  /// Adds a span whose `site` is an index of the SitePool.
  [[gnu::always_inline]] void add_span(const model::Span& span) {
    // A copy of the whole would load in wide pieces what was just stored in narrow ones, and stall.
    batch_.spans.emplace_back(sites.index_in(batch_, span.site), span.status, span.begin_ns,
                              span.end_ns, span.value, span.id);
    count_event();
  }
  void add_timed_span(SitePool::Index site, Ticks begin, Ticks end) {
    const TimeSpan time = to_ns(begin, end);
    batch_.spans.emplace_back(sites.index_in(batch_, site), model::Status::timed, time.begin_ns,
                              time.end_ns);
    count_event();
  }
  /// Adds timed spans while `fill(index, begin, end)`, which gives each its ticks, returns true; at
  /// most `most`, and only as many as the batch takes. Returns their number.
  std::size_t add_timed_spans(SitePool::Index site, std::size_t most, auto fill) {
    const std::uint32_t site_in_batch = sites.index_in(batch_, site);
    most = std::min(most, batch_events - events_);
    TickConverter::Piece piece;
    std::size_t count = 0;
    for (Ticks begin{}, end{}; count < most && fill(count, begin, end); ++count) {
      const std::int64_t begin_ns = ticks.to_ns(begin, piece);
      const std::int64_t end_ns = std::max(begin_ns, ticks.to_ns(end, piece));
      batch_.spans.emplace_back(site_in_batch, model::Status::timed, begin_ns, end_ns);
    }
    events_ += count;
    if (events_ == batch_events) {
      send_batch(false);
    }
    return count;
  }

  /// Adds a command without times of the device's. A hidden one is left out, as it says nothing
  /// about when the device was busy.
  void add_untimed(SitePool::Index site, model::Status status, const CallTimes& call);
  /// Adds a command whose stamps are on the monotonic clock already.
  void add_on_host_clock(SitePool::Index site, const CallTimes& call, const record::Stamps& stamps,
                         bool may_be_unfinished);
  /// Adds a command whose stamps are on its device's clock. It takes over a hold on the site.
  void add_on_device_clock(const std::shared_ptr<ClockedDevice>& device, SitePool::Index site,
                           const CallTimes& call, std::int64_t observed_ns,
                           const record::Stamps& stamps) {
    if (device->ended.empty()) {
      busy_devices_.push_back(device);
    }
    // Of work without a call, the fit knows only that it was asked for during the run.
    const bool has_call = call.begin != record::no_ticks;
    const TimeSpan time =
        has_call ? to_ns(call.begin, call.end) : TimeSpan{run_start_ns(), observed_ns};
    device->ended.emplace_back(time.begin_ns, time.end_ns, std::max(time.begin_ns, observed_ns),
                               stamps, site, 0, 0, has_call, false, call.id);
    count_event();
  }

  void add_dependency(const model::Dependency& dependency) {
    batch_.dependencies.push_back(dependency);
    count_event();
  }

  struct TimeSpan {
    std::int64_t begin_ns;
    std::int64_t end_ns;
  };
  /// The result never ends before it begins.
  TimeSpan to_ns(Ticks begin, Ticks end) {
    const std::int64_t begin_ns = ticks.to_ns(begin);
    return {begin_ns, std::max(begin_ns, ticks.to_ns(end))};
  }
  [[nodiscard]] std::int64_t run_start_ns() const { return catalog.catalog.runs[1].start_ns; }

  void warn(const std::string& code, const std::string& message);

  /// Sends what has been gathered. Unless `all`, a device's very first command is held back once,
  /// because only the next one shows whether the device's clock runs; and commands whose calls
  /// bound that clock only loosely wait up to two seconds for others that bound it well.
  void send_batch(bool all);
  void send_progress();

  CatalogBuilder catalog;
  StackTable stacks{catalog};
  SitePool sites;
  TickConverter ticks;
  model::Progress progress;

  /// Changed at every batch, to show writers that the collector makes headway.
  std::atomic<std::uint32_t>* heartbeat = nullptr;

  // For the estimate of what recording has cost the program.
  std::uint64_t clock_readings = 0;
  double spent_ticks = 0;

 private:
  /// A larger batch would leave the processor's caches while it is filled, packed and counted. In a
  /// smaller one, the compressor would spend most of its time on building its tables.
  static constexpr std::size_t batch_events = 8192;

  void count_event() {
    if (++events_ == batch_events) [[unlikely]] {
      send_batch(false);
    }
  }
  model::Command& add_command(SitePool::Index site, model::Status status, const CallTimes& call);
  bool should_wait(ClockedDevice& device);
  void place(ClockedDevice& device);
  void reduce_hidden_commands();
  void note(model::Id device, const PlacementReport& report);

  model::Selector selector_;
  model::Sink& sink_;
  model::Batch batch_;
  std::size_t events_ = 0;
  std::vector<std::shared_ptr<ClockedDevice>> busy_devices_;
};

}  // namespace kernlap::collect
