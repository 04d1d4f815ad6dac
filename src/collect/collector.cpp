#include "collect/collector.hpp"

#include <algorithm>

#include "base/thread.hpp"

namespace kernlap::collect {
namespace {

RecordingWindow window_for(const model::Selection& selection, std::int64_t start_ns) {
  return {selection.from_ns ? start_ns + *selection.from_ns : -model::time_limit_ns,
          selection.to_ns ? start_ns + *selection.to_ns : model::time_limit_ns};
}

/// How much a shared counter has grown since `seen`, which is brought up to date.
std::uint64_t growth(const std::atomic<std::uint64_t>& counter, std::uint64_t& seen) {
  const std::uint64_t now = counter;
  return now - std::exchange(seen, now);
}

}  // namespace

Collector::Collector(Source& source, model::Run run, const model::Selection& selection,
                     model::Sink& sink)
    : source_(source),
      control_(source.control()),
      window_(window_for(selection, run.start_ns)),
      assembler_(std::move(run), selection, control_.tick_source, sink),
      unrecorded_(assembler_, catalog().runs[1].start_ns),
      dropped_kernels_(control_.dropped_kernels),
      dropped_others_(control_.dropped_others),
      stalled_before_ns_(control_.stalled_ns) {
  assembler_.heartbeat = &control_.heartbeat;
  assembler_.progress.partial = !selection.takes_every_site();
}

void Collector::sleep() const {
  base::wait_on(control_.doorbell, 0, std::chrono::milliseconds(20));
}

void Collector::update_window() {
  window_.update(control_, assembler_.ticks);
  for (const RecordingWindow::Change& change : window_.take_changes()) {
    const std::int64_t at_ns = change.tick != record::earliest_ticks
                                   ? assembler_.ticks.to_ns(change.tick)
                                   : catalog().runs[1].start_ns;
    if (change.is_closed) {
      unrecorded_.begin_cause(at_ns);
    } else {
      unrecorded_.end_cause(at_ns);
    }
  }
}

void Collector::follow_new_threads(ProcessReader& process) {
  for (const model::Id id : process.take_new_threads()) {
    const model::Thread& thread = catalog().threads[id];
    if (sampler_ != nullptr) {
      sampler_->follow(catalog().processes[thread.process].pid, thread.tid, id);
    }
  }
}

void Collector::add_host_samples() {
  sampler_->set_paused(!window_.is_open_at(assembler_.ticks.now()));
  for (const HostSample& sample : sampler_->take_samples()) {
    const std::int64_t end_ns = std::min(sample.end_ns, end_ns_);
    if (sample.begin_ns >= end_ns || !window_.is_open_at(assembler_.ticks.to_ticks(end_ns))) {
      continue;
    }
    const SitePool::Index site = assembler_.site(
        {.kind = model::Kind::host_sample,
         .flags = sample.is_blocked ? model::Site::blocked : 0,
         .name = sample.blocked_in.empty() ? 0 : assembler_.catalog.name(sample.blocked_in),
         .thread = sample.thread,
         .stack = assembler_.stacks.of_sample(sample.stack)});
    if (site != unwanted) {
      assembler_.add_span({.site = site, .begin_ns = sample.begin_ns, .end_ns = end_ns});
    }
  }
  for (const model::Notice& warning : sampler_->take_warnings()) {
    warn(warning.code, warning.message);
  }
}

void Collector::warn_of_losses(bool is_final) {
  for (const model::Notice& warning : source_.take_warnings(is_final)) {
    warn(warning.code, warning.message);
  }
  const std::uint32_t losses = control_.losses;
  if ((losses & record::Control::no_shared_memory) != 0) {
    warn("no_shared_memory",
         "A process could not get more shared memory: its folder was full, removed or out of "
         "reach, or a limit of the process was in the way. Events without room are counted as "
         "dropped, and later names read as (unknown).");
  }
  if ((losses & record::Control::too_many_definitions) != 0 || assembler_.catalog.is_full()) {
    warn("too_many_names",
         "The program made more different names than kernlap keeps, which is about a million. "
         "Later ones share the row (unknown). Counts and totals are still right.");
  }
  if ((losses & record::Control::too_many_stacks) != 0 || assembler_.catalog.is_full_of_stacks()) {
    warn("too_many_stacks",
         "The program has more different stacks than kernlap keeps, which is about a hundred "
         "thousand. Later ones are left out, so the counts of call sites are rough.");
  }
}

void Collector::pass(bool look_for_ended) {
  control_.doorbell = 0;
  ++control_.heartbeat;
  // A process may be killed between making its segment and counting it, so look now and then too.
  if (const std::uint32_t count = control_.segment_count;
      count != segments_seen_ || look_for_ended) {
    segments_seen_ = count;
    look_for_ended = true;  // short processes must not pile up
    for (std::unique_ptr<SegmentSource>& segment : source_.new_segments()) {
      processes_.push_back(std::make_unique<ProcessReader>(std::move(segment), source_.reader(),
                                                           assembler_, window_));
    }
  }
  std::erase_if(processes_, [&](const std::unique_ptr<ProcessReader>& process) {
    const bool has_ended = look_for_ended && !process->is_alive();
    process->note_heads();
    update_window();
    process->read();
    follow_new_threads(*process);
    if (const std::optional<std::int64_t> since_ns = process->take_loss_of_recording()) {
      unrecorded_.begin_cause(*since_ns);
    }
    if (has_ended) {
      process->finish();
    }
    if (has_ended && process->has_lost_recording()) {
      unrecorded_.end_cause(std::min(end_ns_, base::monotonic_ns()));
    }
    return has_ended;
  });
  update_window();
  if (sampler_ != nullptr) {
    add_host_samples();
  }
  ++control_.passes;
}

void Collector::collect() {
  constexpr std::int64_t period_ns = 200'000'000;
  const std::int64_t now_ns = base::monotonic_ns();
  const bool is_due = now_ns - last_sent_ns_ >= period_ns;
  pass(is_due);
  if (is_due) {
    send(false, base::monotonic_ns());
  }
}

void Collector::synchronize() {
  pass(true);
  pass(false);  // for the halves whose other half came a moment later
  send(true, base::monotonic_ns());
}

void Collector::finish(std::optional<std::int64_t> exit_status, std::int64_t end_ns) {
  end_ns_ = end_ns;
  pass(true);
  pass(false);
  for (const std::unique_ptr<ProcessReader>& process : processes_) {
    process->finish();
  }
  processes_.clear();
  assembler_.progress.ended = true;
  assembler_.progress.exit_status = exit_status;
  send(true, end_ns);
}

void Collector::send(bool all, std::int64_t now_ns) {
  assembler_.send_batch(all);
  model::Progress& progress = assembler_.progress;
  warn_of_losses(progress.ended);
  progress.now_ns = now_ns;
  progress.unrecorded_since_ns = unrecorded_.since_ns();
  progress.partial = progress.partial || window_.was_ever_closed();
  progress.dropped_kernels += growth(control_.dropped_kernels, dropped_kernels_);
  progress.dropped_others += growth(control_.dropped_others, dropped_others_);
  const TickConverter& ticks = assembler_.ticks;
  const double cost_ns = (static_cast<double>(assembler_.clock_readings) * ticks.read_cost_ns()) +
                         (assembler_.spent_ticks * ticks.ns_per_tick()) +
                         static_cast<double>(control_.stalled_ns) -
                         static_cast<double>(stalled_before_ns_);
  // Threads wait side by side, so their sum can be far more than the run took.
  const auto wall_ns = static_cast<double>(now_ns - catalog().runs[1].start_ns);
  progress.cost_ns = static_cast<std::int64_t>(std::max(0.0, std::min(cost_ns, wall_ns)));
  assembler_.send_progress();
  last_sent_ns_ = now_ns;
}

}  // namespace kernlap::collect
