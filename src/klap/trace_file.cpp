#include "klap/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/clock.hpp"
#include "klap/limits.hpp"

namespace kernlap::klap {
namespace {

constexpr int idle_periods = 25;

/// The events of a batch are numbered, commands before spans. These are their numbers, by start.
std::vector<std::size_t> events_by_start(const model::Batch& batch) {
  std::vector<std::size_t> events(batch.size());
  std::iota(events.begin(), events.end(), 0);
  std::ranges::stable_sort(events, {}, [&](std::size_t index) {
    if (index >= batch.commands.size()) {
      return batch.spans[index - batch.commands.size()].begin_ns;
    }
    const model::Command& command = batch.commands[index];
    return command.start_ns != model::missing ? command.start_ns : command.call_begin_ns;
  });
  return events;
}

/// Those events, with only the sites that they use.
model::Batch slice_of(const model::Batch& batch, std::span<const std::size_t> chosen) {
  model::Batch slice;
  std::vector<std::uint32_t> one_past(batch.sites.size());
  const auto add = [&](auto event, auto& events) {
    if (one_past[event.site] == 0) {
      slice.sites.push_back(batch.sites[event.site]);
      one_past[event.site] = static_cast<std::uint32_t>(slice.sites.size());
    }
    event.site = one_past[event.site] - 1;
    events.push_back(event);
  };
  for (const std::size_t index : chosen) {
    if (index < batch.commands.size()) {
      add(batch.commands[index], slice.commands);
    } else {
      add(batch.spans[index - batch.commands.size()], slice.spans);
    }
  }
  return slice;
}

}  // namespace

TraceFile::TraceFile(base::File file, std::optional<std::uint64_t> max_bytes, model::Sink& copy)
    : file_(std::move(file)),
      max_bytes_(max_bytes),
      copy_(copy),
      writer_([this](std::string_view bytes) { write(bytes); }) {}

void TraceFile::write(std::string_view bytes) {
  written_bytes_ += bytes.size();
  if (error_.empty() && !file_.write(bytes)) {
    error_ = base::last_error();
  }
}

void TraceFile::write_and_copy(const model::Catalog& catalog, const model::Batch& batch) {
  const std::uint64_t offset = written_bytes_;
  writer_.on_batch(catalog, batch);
  backlog_.add(catalog, batch, error_.empty() ? std::optional(offset) : std::nullopt,
               base::monotonic_ns());
}

std::uint64_t TraceFile::room_bytes() const {
  constexpr std::uint64_t for_the_last_progress = 1536;
  const std::uint64_t cap = max_bytes_.value_or(std::numeric_limits<std::uint64_t>::max());
  return cap - std::min(cap, written_bytes_ + for_the_last_progress);
}

void TraceFile::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  periods_unwritten_ = idle_periods;
  if (max_bytes_) {
    write_what_fits(catalog, batch);
  } else {
    write_and_copy(catalog, batch);
  }
}

void TraceFile::write_what_fits(const model::Catalog& catalog, const model::Batch& batch) {
  // A chunk's size is known only once it is written, so each slice fits even uncompressed.
  constexpr std::uint64_t event_bytes = max_bytes_per_event;
  constexpr std::uint64_t site_bytes = max_bytes_per_site;
  constexpr std::uint64_t chunk_bytes = max_bytes_per_batch;
  if (!catalog_at_cap_) {
    writer_.write_catalog(catalog);
  }
  const std::uint64_t whole_bytes = chunk_bytes + (site_bytes * batch.sites.size()) +
                                    (event_bytes * batch.size()) +
                                    (max_bytes_per_dependency * batch.dependencies.size());
  if (!catalog_at_cap_ && whole_bytes <= room_bytes()) {
    write_and_copy(catalog, batch);
    return;
  }
  // What is kept must be the start of the run, as the time from the first dropped event on counts
  // as unrecorded.
  const std::vector<std::size_t> events = events_by_start(batch);
  std::size_t done = 0;
  while (!catalog_at_cap_ && done < batch.size()) {
    const std::uint64_t room = room_bytes() - std::min(room_bytes(), chunk_bytes);
    const std::uint64_t for_sites = std::min(room, site_bytes * batch.sites.size());
    const std::size_t count = std::min<std::uint64_t>(
        batch.size() - done,
        std::max(room / (event_bytes + site_bytes), (room - for_sites) / event_bytes));
    if (count == 0) {
      catalog_at_cap_ = catalog;
      break;
    }
    const model::Batch slice = slice_of(batch, std::span(events).subspan(done, count));
    write_and_copy(catalog, slice);
    done += count;
  }
  count_as_dropped(batch, std::span(events).subspan(done));
  write_dependencies_that_fit(catalog, batch.dependencies);
}

void TraceFile::write_dependencies_that_fit(const model::Catalog& catalog,
                                            std::span<const model::Dependency> dependencies) {
  while (!catalog_at_cap_ && !dependencies.empty()) {
    const std::uint64_t room =
        room_bytes() - std::min<std::uint64_t>(room_bytes(), max_bytes_per_batch);
    const std::size_t count =
        std::min<std::uint64_t>(dependencies.size(), room / max_bytes_per_dependency);
    if (count == 0) {
      catalog_at_cap_ = catalog;
      break;
    }
    const std::span fitting = dependencies.first(count);
    const model::Batch slice{.dependencies = {fitting.begin(), fitting.end()}};
    write_and_copy(catalog, slice);
    dependencies = dependencies.subspan(count);
  }
}

void TraceFile::count_as_dropped(const model::Batch& batch, std::span<const std::size_t> events) {
  for (const std::size_t index : events) {
    const bool is_command = index < batch.commands.size();
    const model::Site& site =
        batch.sites[is_command ? batch.commands[index].site
                               : batch.spans[index - batch.commands.size()].site];
    std::int64_t start_ns = model::missing;
    if (is_command) {
      start_ns = batch.commands[index].start_ns;
    } else if (site.kind == model::Kind::unrecorded || site.kind == model::Kind::build) {
      start_ns = batch.spans[index - batch.commands.size()].begin_ns;
    }
    if (start_ns != model::missing) {
      dropped_since_ns_ = std::min(start_ns, dropped_since_ns_.value_or(start_ns));
    }
    if ((site.flags & model::Site::hidden) == 0 && site.kind != model::Kind::unrecorded) {
      ++(site.kind == model::Kind::kernel ? dropped_kernels_ : dropped_others_);
    }
  }
}

void TraceFile::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  model::Progress told = progress;
  told.dropped_kernels += dropped_kernels_;
  told.dropped_others += dropped_others_;
  if (dropped_since_ns_) {
    told.unrecorded_since_ns =
        std::min(*dropped_since_ns_, told.unrecorded_since_ns.value_or(*dropped_since_ns_));
  }
  if (catalog_at_cap_) {
    told.in_flight.clear();
    told.notices.push_back(
        {"size_cap", fmt::format("The trace reached its cap of {} bytes, and later events were "
                                 "dropped. Raise --max-size, or use --summary-only.",
                                 *max_bytes_)});
  }
  const model::Catalog& known = catalog_at_cap_ ? *catalog_at_cap_ : catalog;
  // An idle program's trace must not grow five times a second.
  if (last_written_) {
    last_written_->now_ns = told.now_ns;
    last_written_->cost_ns = told.cost_ns;
  }
  const bool has_changed = told != last_written_ || periods_unwritten_++ >= idle_periods;
  if (told.ended || !last_written_ || (has_changed && !catalog_at_cap_ && room_bytes() > 4096)) {
    writer_.on_progress(known, told);
    last_written_ = told;
    periods_unwritten_ = 0;
  }
  if (!error_.empty()) {
    told.notices.push_back(
        {"write_failed", fmt::format("Writing the trace failed: {}. This summary is whole, but the "
                                     "file ends early.",
                                     error_)});
  }
  if (told.ended) {
    backlog_.work_off_all(catalog);
  } else {
    backlog_.work_off_some(catalog, base::monotonic_ns());
  }
  if (backlog_.has_lost_batches()) {
    told.notices.push_back(
        {"damaged", "Something else changed the trace while it was written. Counts are too low."});
  }
  copy_.on_progress(known, told);
}

}  // namespace kernlap::klap
