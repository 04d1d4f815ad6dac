#include "analyze/timeline/timeline.hpp"

#include <type_traits>

namespace kernlap::analyze {
namespace {

template <class... Each>
std::tuple<Each...> make_passes(std::type_identity<std::tuple<Each...>> /*list*/,
                                std::int64_t origin_ns) {
  return {Each(origin_ns)...};
}

/// Takes events from the stream, and shows each to all passes.
template <class... Each>
struct PassDriver {
  RecordedTime& recorded_time;
  std::tuple<Each...>& passes;
  IdleAccounts& accounts;
  const model::Catalog& catalog;
  RunTotals& run;

  [[gnu::always_inline]] void operator()(const TimelineEvent& next) const {
    if (!is_work(next.role)) {
      show_host_mark(next);
      return;
    }
    PassEvent work{next, catalog, run, run.by_key[next.totals_index]};
    work.is_first_of_key = next.start_ns == work.totals.first_start_ns;
    recorded_time.convert(work);
    (std::get<Each>(passes).on_work(work), ...);
    if (is_command(next.role)) [[likely]] {
      accounts.on_command(next, work);
    } else {
      accounts.on_build({next.start_ns, next.end_ns});
    }
  }

  /// Marks are rare. With them out of the loop, the compiler can keep a launch in registers.
  [[gnu::noinline]] void show_host_mark(const TimelineEvent& next) const {
    if (is_activity(next.role)) {
      accounts.on_activity(next);
      return;
    }
    PassEvent mark{next, catalog, run, run.by_key[next.totals_index]};
    recorded_time.convert(mark);
    (std::get<Each>(passes).on_host_mark(mark), ...);
  }
};
template <class... Each>
PassDriver(RecordedTime&, std::tuple<Each...>&, IdleAccounts&, const model::Catalog&, RunTotals&)
    -> PassDriver<Each...>;

}  // namespace

Timeline::Timeline(std::int64_t origin_ns, std::int64_t limit_ns)
    : stream_(origin_ns),
      recorded_time_(origin_ns, limit_ns),
      passes_(make_passes(std::type_identity<Passes>(), origin_ns)),
      causes_(origin_ns) {}

void Timeline::add_unrecorded(Stretch stretch) {
  if (const std::optional<Stretch> late_part = recorded_time_.add_unrecorded(stretch)) {
    std::apply([&](auto&... pass) { (pass.on_late_unrecorded(*late_part), ...); }, passes_);
    causes_.accounts().on_late_unrecorded(*late_part);
  }
}

void Timeline::advance(const model::Catalog& catalog, RunTotals& run) {
  run_passes(OrderedStream::window_events, catalog, run);
}

void Timeline::finish(const model::Catalog& catalog, const model::Progress& progress,
                      RunTotals& run) {
  recorded_time_.leave_out_open_stretch(progress);
  run_passes(0, catalog, run);
  recorded_time_.finish(run.timeline);
  std::apply([&](auto&... pass) { (pass.finish(run), ...); }, passes_);
  run.causes = causes_.finish(catalog, recorded_time_.limit_ns(), run);
}

void Timeline::run_passes(std::size_t events_kept, const model::Catalog& catalog, RunTotals& run) {
  stream_.release(events_kept,
                  PassDriver{recorded_time_, passes_, causes_.accounts(), catalog, run});
}

}  // namespace kernlap::analyze
