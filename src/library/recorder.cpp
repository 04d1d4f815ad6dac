#include "kernlap/recorder.hpp"

#include <cstdio>

#include "analyze/summary_builder.hpp"
#include "base/clock.hpp"
#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"
#include "klap/trace_file.hpp"
#include "library/local_collector.hpp"
#include "library/unread_timers.hpp"
#include "report/summary_document.hpp"
#include "report/summary_formats.hpp"

namespace kernlap {
namespace {

std::optional<Duration> as_duration(std::optional<std::int64_t> ns) {
  return ns ? std::optional(Duration(*ns)) : std::nullopt;
}

SummaryRow public_row(std::string name, const analyze::EventTotals& totals) {
  const analyze::Distribution& time = totals.duration;
  return {std::move(name),
          {},
          totals.count(),
          time.count,
          as_duration(time.total()),
          as_duration(time.min()),
          as_duration(time.median()),
          as_duration(time.percentile(0.99)),
          as_duration(time.max())};
}

Summary public_summary(const analyze::TraceSummary& summary) {
  Summary result{.dropped = summary.launches.dropped + summary.dropped_others,
                 .table = report::to_text(report::summary_document(summary)),
                 .json = report::summary_json(summary)};
  for (const auto& [rows, list] :
       {std::pair(&summary.kernels, &result.kernels), {&summary.transfers, &result.transfers}}) {
    for (const analyze::Row& row : *rows) {
      list->push_back(public_row(row.name, row.totals));
      list->back().device = row.device_id ? summary.devices[*row.device_id].device.name : "";
    }
  }
  for (const analyze::ZoneRow& zone : summary.zones) {
    SummaryRow& row = result.zones.emplace_back(public_row(summary.path_of(zone), zone.totals));
    row.self = as_duration(zone.self_ns);
    row.device_time = as_duration(zone.device_time());
  }
  for (const model::Notice& warning : summary.warnings) {
    result.warnings.push_back(warning.message);
  }
  return result;
}

}  // namespace

/// The collector may be older than the recorder, so this sink cuts off what came before.
class KERNLAP_LOCAL Recorder::State final : public model::Sink {
 public:
  explicit State(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) {
      base::File file(path_, base::File::Mode::overwrite);
      if (!file || !file.try_lock()) {
        throw Error(base::printable(path_) + ": cannot write the trace: " +
                    (file ? "another kernlap is writing it" : base::last_error()));
      }
      file.truncate();
      file_.emplace(std::move(file), std::nullopt, accumulator_);
    }
    subscription_.emplace(*this);
    began_ = subscription_->now();
  }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    const auto is_old_command = [&](const model::Command& it) {
      return it.call_begin_ns < run_.start_ns && it.call_begin_ns != model::missing;
    };
    const auto is_old_span = [&](const model::Span& it) { return it.begin_ns < run_.start_ns; };
    if (!may_get_old_ || (std::ranges::none_of(batch.commands, is_old_command) &&
                          std::ranges::none_of(batch.spans, is_old_span))) {
      next().on_batch(follow(catalog), batch);
      return;
    }
    model::Batch own = batch;
    std::erase_if(own.commands, is_old_command);
    for (model::Span& span : own.spans) {
      // A pause that began before the recorder did still covers the start of its trace.
      if (own.sites[span.site].kind == model::Kind::unrecorded && span.end_ns > run_.start_ns) {
        span.begin_ns = std::max(span.begin_ns, run_.start_ns);
      }
    }
    std::erase_if(own.spans, is_old_span);
    next().on_batch(follow(catalog), own);
  }

  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override {
    if (!before_) {
      before_ = progress;
      run_ = catalog.runs[1];
      run_.start_unix_ns += progress.now_ns - run_.start_ns;
      run_.start_ns = progress.now_ns;
      may_get_old_ = catalog.threads.end_id() > 1 || progress.partial;
    }
    model::Progress own = progress;
    own.dropped_kernels -= before_->dropped_kernels;
    own.dropped_others -= before_->dropped_others;
    own.cost_ns = own.cost_ns.value_or(0) - before_->cost_ns.value_or(0);
    if (own.unrecorded_since_ns) {
      own.unrecorded_since_ns = std::max(*own.unrecorded_since_ns, run_.start_ns);
    }
    for (const std::string& label : unfinished_timers_) {
      model::add_notice(own.notices,
                        {library::timer_missing_code, library::unfinished_timer_message(label)});
    }
    next().on_progress(follow(catalog), own);
  }

  void wait() const {
    if (subscription_) {
      subscription_->synchronize(began_, subscription_->now());
      library::trace_unread_timers(began_.tick, library::unread_timer_grace);
    }
  }

  void stop() {
    if (subscription_) {
      std::vector<std::string> unfinished =
          library::trace_unread_timers(began_.tick, library::unread_timer_grace);
      subscription_->exclusively([&] { unfinished_timers_ = std::move(unfinished); });
      subscription_->finish();
      subscription_.reset();
      const std::string error = file_ ? file_->error() : "";
      file_.reset();
      if (!error.empty()) {
        throw Error(base::printable(path_) + ": writing the trace failed: " + error);
      }
    }
  }

  analyze::TraceSummary summary() {
    analyze::TraceSummary result;
    const auto build = [&] {
      result = analyze::summarize(catalog_,
                                  accumulator_.totals(catalog_, accumulator_.progress().in_flight),
                                  accumulator_.progress(), {}, path_);
    };
    if (subscription_) {
      library::trace_unread_timers(began_.tick, Duration::zero());
      subscription_->synchronize();
      subscription_->exclusively(build);
    } else {
      build();
    }
    return result;
  }

 private:
  model::Sink& next() { return file_ ? static_cast<model::Sink&>(*file_) : accumulator_; }

  /// A copy that outlives the collector, and starts when the recorder did.
  const model::Catalog& follow(const model::Catalog& catalog) {
    // Naming every table makes this fail to compile when the catalog gains one.
    const auto& [runs, names, processes, threads, devices, queues, programs, zones, backends,
                 frames, stacks, attribute_sets] = catalog;
    catalog_.runs.set(1, run_);
    catalog_.names.follow(names);
    catalog_.processes.follow(processes);
    catalog_.threads.follow(threads);
    catalog_.devices.follow(devices);
    catalog_.queues.follow(queues);
    catalog_.programs.follow(programs);
    catalog_.zones.follow(zones);
    catalog_.backends.follow(backends);
    catalog_.frames.follow(frames);
    catalog_.stacks.follow(stacks);
    catalog_.attribute_sets.follow(attribute_sets);
    return catalog_;
  }

  std::string path_;
  library::Moment began_;
  model::Run run_;
  model::Catalog catalog_;
  std::optional<model::Progress> before_;
  bool may_get_old_ = false;
  std::vector<std::string> unfinished_timers_;  ///< their labels, once the recorder stops
  analyze::TotalsAccumulator accumulator_;
  std::optional<klap::TraceFile> file_;
  std::optional<library::Subscription> subscription_;
};

Recorder::Recorder(const std::string& path, detail::CaptureIsSetUp /*unused*/)
    : state_(std::make_unique<State>(path)) {}

Recorder::Recorder(Recorder&& other) noexcept = default;

Recorder& Recorder::operator=(Recorder&& other) noexcept {
  Recorder replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Recorder::~Recorder() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernlap: %s\n", error.what());
  }
}

void Recorder::wait() const {
  if (state_) {
    state_->wait();
  }
}

void Recorder::stop() {
  if (state_) {
    state_->stop();
  }
}

Summary Recorder::summary() const {
  if (!state_) {
    throw Error("this recorder was moved from");
  }
  return public_summary(state_->summary());
}

}  // namespace kernlap
