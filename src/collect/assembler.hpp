#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collect/catalog_builder.hpp"
#include "collect/device_clock.hpp"
#include "collect/site_pool.hpp"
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
  std::vector<EndedCommand> ended;  ///< in ticks; each holds its site
  bool held_back = false;           ///< its very first command has waited for a second one
  std::optional<std::int64_t> waiting_since_ns;  ///< for a better fit than `ended` allows
};

/// Gathers the events of all processes, and hands them to a sink in batches. Times come in as
/// ticks, and leave as nanoseconds.
class Assembler {
 public:
  Assembler(model::Run run, model::Selection selection, base::TickSource source, model::Sink& sink);

  /// Interns the site. Where a filter leaves it out, a kernel, a transfer or a build gets an
  /// anonymous site with Site::hidden, because its time is not idle; the rest get `unwanted`.
  SitePool::Index site(const model::Site& site);
  /// The anonymous site of such work.
  SitePool::Index hidden_site(const model::Site& site);

  /// `end` is model::missing for a range that never ended.
  void add_span(SitePool::Index site, model::Status status, std::int64_t begin, std::int64_t end,
                double value = 0) {
    batch_.spans.emplace_back(sites.index_in(batch_, site), status, begin, end, value);
    count_event();
  }
  /// Adds timed spans while `fill(index, span)`, which gives each its ticks, returns true; at most
  /// `most`, and only as many as the batch takes. Returns their number.
  std::size_t add_spans(SitePool::Index site, std::size_t most, auto fill) {
    model::Span span{sites.index_in(batch_, site)};
    most = std::min(most, batch_events - events_);
    std::size_t count = 0;
    for (; count < most && fill(count, span); ++count) {
      batch_.spans.emplace_back(span.site, model::Status::timed, span.begin_ns, span.end_ns);
    }
    events_ += count;
    if (events_ == batch_events) {
      send_batch(false);
    }
    return count;
  }
  /// A command without times of the device's. Its call's ticks may be model::missing. A hidden
  /// one is left out, as it says nothing about when the device was busy.
  void add_untimed(SitePool::Index site, model::Status status, std::int64_t call_begin,
                   std::int64_t call_end);
  /// A command whose stamps are on the monotonic clock already.
  void add_stamped(SitePool::Index site, std::int64_t call_begin, std::int64_t call_end,
                   const record::Stamps& stamps, bool may_be_unfinished);
  /// Takes over the hold on the site.
  void add_ended(const std::shared_ptr<ClockedDevice>& device, SitePool::Index site,
                 std::int64_t call_begin, std::int64_t call_end, std::int64_t observed,
                 const record::Stamps& stamps) {
    if (device->ended.empty()) {
      busy_devices_.push_back(device);
    }
    device->ended.emplace_back(call_begin, call_end, observed, stamps, site, 0);
    count_event();
  }

  void warn(const std::string& code, const std::string& message);

  /// Sends what has been gathered. Unless `all`, a device's very first command is held back once,
  /// because only the next one shows whether the device's clock runs; and commands whose calls
  /// bound that clock only loosely wait up to two seconds for others that bound it well.
  void send_batch(bool all);
  void send_progress();

  CatalogBuilder catalog;
  SitePool sites;
  TickConverter ticks;
  model::Progress progress;

  /// Changed at every batch, to show writers that the collector makes headway.
  std::atomic<std::uint32_t>* heartbeat = nullptr;

  // For the estimate of what recording has cost the program.
  std::uint64_t clock_readings = 0;
  double spent_ticks = 0;

 private:
  /// A batch stays in the processor's cache while it is converted, packed and tallied.
  static constexpr std::size_t batch_events = 4096;

  void count_event() {
    if (++events_ == batch_events) [[unlikely]] {
      send_batch(false);
    }
  }
  void convert_ticks();
  void convert_ticks(std::span<EndedCommand> sightings);
  bool should_wait(ClockedDevice& device);
  void place(ClockedDevice& device);
  void reduce_hidden_commands();
  void note(model::Id device, const PlacementReport& news);

  model::Selector selector_;
  model::Sink& sink_;
  model::Batch batch_;
  std::size_t events_ = 0;
  std::vector<std::shared_ptr<ClockedDevice>> busy_devices_;
};

}  // namespace kernlap::collect
