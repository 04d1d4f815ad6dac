#include "collect/assembler.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kernlap::collect {

Assembler::Assembler(trace::Run run, trace::Selection selection, platform::TickSource source,
                     trace::Sink& sink)
    : catalog(std::move(run)), ticks(source), selector_(std::move(selection)), sink_(sink) {}

void Assembler::add_untimed(SitePool::Index site, trace::Status status, std::int64_t call_begin,
                            std::int64_t call_end) {
  batch_.commands.push_back({sites.index_in(batch_, site), status, call_begin, call_end});
  count_event();
}

void Assembler::warn(const std::string& code, const std::string& message) {
  std::vector<trace::Notice>& notices = progress.notices;
  const trace::Notice notice{code, message.substr(0, 2000)};
  if (notices.size() < 256 && std::ranges::count(notices, code, &trace::Notice::code) < 8 &&
      std::ranges::count(notices, notice) == 0) {
    notices.push_back(notice);
  }
}

void Assembler::convert_ticks() {
  for (trace::Span& span : batch_.spans) {
    span.begin_ns = ticks.to_ns(span.begin_ns);
    span.end_ns = span.status == trace::Status::unfinished
                      ? trace::missing
                      : std::max(span.begin_ns, ticks.to_ns(span.end_ns));
  }
  for (trace::Command& command : batch_.commands) {
    if (command.call_begin_ns == trace::missing) {
      command.call_end_ns = trace::missing;
    } else {
      command.call_begin_ns = ticks.to_ns(command.call_begin_ns);
      command.call_end_ns = std::max(command.call_begin_ns, ticks.to_ns(command.call_end_ns));
    }
  }
}

void Assembler::place(ClockedDevice& device) {
  for (Sighting& sighting : device.ended) {
    sighting.call_begin_ns = ticks.to_ns(sighting.call_begin_ns);
    sighting.call_end_ns = std::max(sighting.call_begin_ns, ticks.to_ns(sighting.call_end_ns));
    sighting.observed_ns = std::max(sighting.call_begin_ns, ticks.to_ns(sighting.observed_ns));
    sites.release(sighting.site);
    sighting.site = sites.index_in(batch_, sighting.site);
  }
  note(device.device, device.clock.place(device.ended, batch_.commands));
  device.ended.clear();
}

void Assembler::send_batch(bool all) {
  ticks.calibrate();
  convert_ticks();
  std::erase_if(busy_devices_, [&](const std::shared_ptr<ClockedDevice>& device) {
    const bool is_first = device->ended.size() == 1 && !device->clock.has_seen_commands();
    if (is_first && !all && !std::exchange(device->held_back, true)) {
      return false;
    }
    place(*device);
    return true;
  });
  if (batch_.size() != 0) {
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

void Assembler::note(trace::Id device, const ClockNews& news) {
  const std::string& name = catalog.catalog.devices[device].name;
  if (news.timeless != 0) {
    warn("no_device_clock",
         fmt::format("The driver of {} keeps no time: its stamps never change. Its commands are "
                     "counted as suspect, without a duration. Try a newer driver.",
                     name));
  }
  if (news.misfits != 0) {
    warn("clock_misfit",
         fmt::format("{} reports commands that last longer than the host waited for them. Their "
                     "durations are the driver's; their place on the timeline is a guess.",
                     name));
  }
  if (news.jumps != 0) {
    warn("clock_jump", fmt::format("The clock of {} jumped, as after a suspend or a counter that "
                                   "wrapped. Each stretch between jumps was fitted by itself.",
                                   name));
  }
  if (news.query_error_ns) {
    warn("clock_query_wrong",
         fmt::format("The driver's paired clock query for {} is {:.1f} s off its own event stamps. "
                     "It was ignored; the clock is fitted from enqueue and wait times.",
                     name, static_cast<double>(std::abs(*news.query_error_ns)) / 1e9));
  }
  if (news.fitted == 0) {
    return;
  }
  auto fit = std::ranges::find(progress.clocks, device, &trace::ClockFit::device);
  if (fit == progress.clocks.end()) {
    fit = progress.clocks.insert(fit, {.device = device});
  }
  fit->commands += news.fitted;
  fit->offset_ns = news.offset_ns;
  fit->drift_ppm = news.drift_ppm;
  fit->uncertainty_ns = std::max(fit->uncertainty_ns, news.uncertainty_ns);
  fit->jumps += news.jumps;
  fit->moved += news.moved;
}

}  // namespace kernlap::collect
