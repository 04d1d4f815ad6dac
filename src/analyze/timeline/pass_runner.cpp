#include "analyze/timeline/pass_runner.hpp"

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
  std::span<KeyTimes> keys;

  [[gnu::always_inline]] void operator()(const TimelineEvent& next) const {
    if (!is_work(next.role)) {
      show_host_mark(next);
      return;
    }
    PassEvent work{next, keys, keys[next.totals_index]};
    work.is_first_of_key = next.start_ns == work.key.first_start_ns;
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
    PassEvent mark{next, keys, keys[next.totals_index]};
    recorded_time.convert(mark);
    (std::get<Each>(passes).on_host_mark(mark), ...);
  }
};
template <class... Each>
PassDriver(RecordedTime&, std::tuple<Each...>&, IdleAccounts&, std::span<KeyTimes>)
    -> PassDriver<Each...>;

}  // namespace

PassRunner::PassRunner(std::int64_t origin_ns, std::int64_t limit_ns)
    : recorded_time_(origin_ns, limit_ns),
      passes_(make_passes(std::type_identity<Passes>(), origin_ns)),
      accounts_(origin_ns) {}

void PassRunner::add_unrecorded(Stretch stretch) {
  if (const std::optional<Stretch> late_part = recorded_time_.add_unrecorded(stretch)) {
    std::apply([&](auto&... pass) { (pass.on_late_unrecorded(*late_part), ...); }, passes_);
    accounts_.on_late_unrecorded(*late_part);
  }
}

void PassRunner::run(Portion& portion) {
  accounts_.make_room_for(portion);
  keys_.insert(keys_.end(), portion.new_keys.begin(), portion.new_keys.end());
  for (const Portion::FirstStart& first : portion.first_starts) {
    keys_[first.totals_index].first_start_ns = first.start_ns;
  }
  for (const Portion::Wait& wait : portion.waits) {
    accounts_.add_wait(wait.thread, wait.time);
  }
  for (const Stretch& stretch : portion.unrecorded) {
    add_unrecorded(stretch);
  }
  portion.new_keys.clear();
  portion.first_starts.clear();
  portion.waits.clear();
  portion.unrecorded.clear();
  stream_.take(portion.events);
  run_passes(OrderedStream::window_events);
}

void PassRunner::finish(const model::Progress& progress, RunTotals& run) {
  recorded_time_.leave_out_open_stretch(progress);
  run_passes(0);
  recorded_time_.finish(run.timeline);
  std::apply([&](auto&... pass) { (pass.finish(keys_, run), ...); }, passes_);
}

void PassRunner::run_passes(std::size_t events_kept) {
  stream_.release(events_kept, PassDriver{recorded_time_, passes_, accounts_, std::span(keys_)});
}

}  // namespace kernlap::analyze
