#include "collect/assembler.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kernlap::collect {

namespace {

/// For stamps that the vendor has put on the host's clock: moves a command between its call and
/// now.
void keep_causal(model::Command& command, std::int64_t run_start_ns, std::int64_t now_ns) {
  const std::int64_t earliest_ns =
      command.call_begin_ns != model::missing ? command.call_begin_ns : run_start_ns;
  const std::int64_t shift_ns =
      std::max(earliest_ns - command.start_ns, std::min<std::int64_t>(0, now_ns - command.end_ns));
  constexpr std::int64_t tolerance_ns = 1'000'000'000;
  if (shift_ns == 0 && command.end_ns <= now_ns && command.queued_ns >= earliest_ns &&
      command.submit_ns >= earliest_ns) [[likely]] {
    return;
  }
  if (command.end_ns + shift_ns > now_ns + tolerance_ns) {
    command = {.site = command.site,
               .status = model::Status::suspect,
               .call_begin_ns = command.call_begin_ns,
               .call_end_ns = command.call_end_ns,
               .id = command.id};
    return;
  }
  for (std::int64_t* time :
       {&command.queued_ns, &command.submit_ns, &command.start_ns, &command.end_ns}) {
    *time = *time != model::missing ? std::max(*time + shift_ns, earliest_ns) : *time;
  }
}

}  // namespace

Assembler::Assembler(model::Run run, model::Selection selection, base::TickSource source,
                     model::Sink& sink)
    : catalog(std::move(run)), ticks(source), selector_(std::move(selection)), sink_(sink) {}

SitePool::Index Assembler::site(const model::Site& site) {
  if (selector_.admits(catalog.catalog, site)) {
    return sites.intern(site);
  }
  const bool is_work = site.kind == model::Kind::kernel || site.kind == model::Kind::transfer ||
                       site.kind == model::Kind::build;
  if (!is_work || (site.flags & model::Site::refused) != 0) {
    return unwanted;
  }
  return hidden_site(site);
}

SitePool::Index Assembler::hidden_site(const model::Site& site) {
  return sites.intern({.kind = site.kind,
                       .backend = site.backend,
                       .flags = model::Site::hidden,
                       .device = site.device});
}

model::Command& Assembler::add_command(SitePool::Index site, model::Status status,
                                       const CallTimes& call) {
  const TimeSpan time = call.begin != record::no_ticks ? to_ns(call.begin, call.end)
                                                       : TimeSpan{model::missing, model::missing};
  model::Command& command = batch_.commands.emplace_back(sites.index_in(batch_, site), status,
                                                         time.begin_ns, time.end_ns);
  command.id = call.id;
  return command;
}

void Assembler::add_untimed(SitePool::Index site, model::Status status, const CallTimes& call) {
  if (!sites.is_hidden(site)) {
    add_command(site, status, call);
    count_event();
  }
}

void Assembler::add_on_host_clock(SitePool::Index site, const CallTimes& call,
                                  const record::Stamps& stamps, bool may_be_unfinished) {
  model::Command& command = add_command(site, model::Status::suspect, call);
  constexpr std::uint64_t far_ns = std::uint64_t{1} << 58;
  if (stamps.start_ns != 0 && stamps.start_ns <= stamps.end_ns && stamps.end_ns < far_ns) {
    const auto before_start = [&](std::uint64_t stamp) {
      return stamp != 0 && stamp <= stamps.start_ns ? static_cast<std::int64_t>(stamp)
                                                    : model::missing;
    };
    command.status = model::Status::timed;
    command.queued_ns = before_start(stamps.queued_ns);
    command.submit_ns = before_start(stamps.submit_ns);
    command.start_ns = static_cast<std::int64_t>(stamps.start_ns);
    command.end_ns = static_cast<std::int64_t>(stamps.end_ns);
  } else if (may_be_unfinished && stamps.end_ns == 0) {
    command.status = model::Status::unfinished;
  }
  count_event();
}

void Assembler::warn(const std::string& code, const std::string& message) {
  model::add_notice(progress.notices, {code, message.substr(0, 2000)});
}

bool Assembler::should_wait(ClockedDevice& device) {
  const bool is_first = device.ended.size() == 1 && !device.clock.has_seen_commands();
  if (is_first && !std::exchange(device.held_back, true)) {
    return true;
  }
  // A first launch often compiles inside its call, and so says little about the clock.
  constexpr std::size_t enough_commands = 64;
  constexpr std::int64_t longest_wait_ns = 2'000'000'000;
  constexpr std::int64_t loose_ns = 100'000;
  const std::int64_t now_ns = base::monotonic_ns();
  device.waiting_since_ns = device.waiting_since_ns.value_or(now_ns);
  if (device.ended.size() >= enough_commands ||
      now_ns - *device.waiting_since_ns >= longest_wait_ns) {
    return false;
  }
  DeviceClock trial_clock = device.clock;
  std::vector<EndedCommand> commands = device.ended;
  std::vector<model::Command> placed;
  return trial_clock.place(commands, placed).uncertainty_ns > loose_ns;
}

void Assembler::place(ClockedDevice& device) {
  for (EndedCommand& ended : device.ended) {
    const model::Id queue = sites[ended.site].queue;
    ended.ordered_queue = catalog.catalog.queues[queue].out_of_order ? 0 : queue;
    sites.release(ended.site);
    ended.site = sites.index_in(batch_, ended.site);
  }
  note(device.device, device.clock.place(device.ended, batch_.commands));
  device.ended.clear();
  device.waiting_since_ns.reset();
}

void Assembler::reduce_hidden_commands() {
  if (std::ranges::none_of(batch_.sites, is_hidden)) {
    return;
  }
  std::erase_if(batch_.commands, [&](const model::Command& command) {
    return command.status != model::Status::timed && is_hidden(batch_.sites[command.site]);
  });
  // A reader needs only when the work was asked for, started and ended. The file stores each time
  // as its distance from the one before, so a repeated time costs less than a missing one.
  for (model::Command& command : batch_.commands) {
    if (is_hidden(batch_.sites[command.site])) {
      command.call_end_ns = command.call_begin_ns;
      command.queued_ns = command.call_begin_ns;
      command.submit_ns = command.start_ns;
    }
  }
}

void Assembler::send_batch(bool all) {
  if (heartbeat != nullptr) {
    ++*heartbeat;
  }
  ticks.calibrate();
  // So far the batch holds only the commands whose stamps were on the host's clock.
  const std::int64_t now_ns = base::monotonic_ns();
  for (model::Command& command : batch_.commands) {
    if (command.status == model::Status::timed) {
      keep_causal(command, run_start_ns(), now_ns);
    }
  }
  std::erase_if(busy_devices_, [&](const std::shared_ptr<ClockedDevice>& device) {
    if (!all && should_wait(*device)) {
      return false;
    }
    place(*device);
    return true;
  });
  reduce_hidden_commands();
  if (batch_.size() != 0 || !batch_.dependencies.empty()) {
    sink_.on_batch(catalog.catalog, batch_);
  }
  batch_.clear();
  sites.next_batch();
  events_ = 0;
}

void Assembler::send_progress() {
  progress.in_flight = sites.in_flight();
  sink_.on_progress(catalog.catalog, progress);
}

void Assembler::note(model::Id device, const PlacementReport& report) {
  const std::string& name = catalog.catalog.devices[device].name;
  if (report.timeless != 0) {
    warn("no_device_clock",
         fmt::format("The driver of {} keeps no time: its stamps never change. Its commands are "
                     "counted as suspect, without a duration. Try a newer driver.",
                     name));
  }
  if (report.misfits != 0) {
    warn("clock_misfit",
         fmt::format("{} reports commands that last longer than the host waited for them. Their "
                     "durations are the driver's; their place on the timeline is a guess.",
                     name));
  }
  if (report.jumps != 0) {
    warn("clock_jump", fmt::format("The clock of {} jumped, as after a suspend or a counter that "
                                   "wrapped. Each stretch between jumps was fitted by itself.",
                                   name));
  }
  if (report.query_error_ns) {
    warn("clock_query_wrong",
         fmt::format("The driver's paired clock query for {} is {:.1f} s off its own event stamps. "
                     "It was ignored; the clock is fitted from enqueue and wait times.",
                     name, static_cast<double>(std::abs(*report.query_error_ns)) / 1e9));
  }
  if (report.fitted == 0) {
    return;
  }
  auto fit = std::ranges::find(progress.clocks, device, &model::ClockFit::device);
  if (fit == progress.clocks.end()) {
    fit = progress.clocks.insert(fit, {.device = device});
  }
  fit->commands += report.fitted;
  fit->offset_ns = report.offset_ns;
  fit->drift_ppm = report.drift_ppm;
  fit->uncertainty_ns = std::max(fit->uncertainty_ns, report.uncertainty_ns);
  fit->jumps += report.jumps;
  fit->moved += report.moved;
}

}  // namespace kernlap::collect
