#include "analyze/trace_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/batch_filter.hpp"
#include "analyze/totals_codec.hpp"
#include "klap/malformed.hpp"
#include "klap/reader.hpp"

namespace kernlap::analyze {
namespace {

using model::missing;

std::int64_t shifted(std::int64_t ns, std::int64_t shift_ns) {
  return ns == missing ? ns
                       : std::clamp(ns + shift_ns, -model::time_limit_ns, model::time_limit_ns);
}

/// The common time axis: the monotonic clock of the first file's host.
class Axis {
 public:
  /// What to add to a run's times.
  std::int64_t add(const model::Run& run) {
    const std::int64_t booted_ns = shifted(run.start_unix_ns, -run.start_ns);
    const std::int64_t known = booted_.try_emplace(run.boot_id + run.host, booted_ns).first->second;
    first_booted_ns_ = first_booted_ns_.value_or(known);
    const std::int64_t shift_ns = shifted(known, -*first_booted_ns_);
    start_ns_ = std::min(start_ns_, shifted(run.start_ns, shift_ns));
    return shift_ns;
  }
  [[nodiscard]] std::int64_t start_ns() const { return start_ns_; }

 private:
  std::map<std::string, std::int64_t> booted_;
  std::optional<std::int64_t> first_booted_ns_;
  std::int64_t start_ns_ = model::time_limit_ns;
};

void shift(model::Batch& batch, std::int64_t shift_ns) {
  for (model::Command& command : batch.commands) {
    for (std::int64_t* time : {&command.call_begin_ns, &command.call_end_ns, &command.queued_ns,
                               &command.submit_ns, &command.start_ns, &command.end_ns}) {
      *time = shifted(*time, shift_ns);
    }
  }
  for (model::Span& span : batch.spans) {
    span.begin_ns = shifted(span.begin_ns, shift_ns);
    span.end_ns = shifted(span.end_ns, shift_ns);
  }
}

void shift(RunTotals& totals, std::int64_t shift_ns) {
  TimelineTotals& activity = totals.timeline;
  std::vector<std::int64_t*> times{&activity.first_ns, &activity.last_ns};
  for (std::optional<Stretch>* stretch : {&activity.first_unrecorded, &activity.last_unrecorded}) {
    if (*stretch) {
      times.insert(times.end(), {&(*stretch)->begin_ns, &(*stretch)->end_ns});
    }
  }
  for (EventTotals& tally : totals.by_key) {
    times.insert(times.end(), {&tally.first_start_ns, &tally.last_value_ns});
  }
  for (std::int64_t* time : times) {
    *time = shifted(*time, shift_ns);
  }
}

/// Sets where the shown part of a run ends, and how much of the run lies outside the window.
void describe_window(std::int64_t run_start_ns, std::int64_t run_end_ns, RunFacts& facts) {
  run_end_ns = std::max(run_end_ns, run_start_ns);
  facts.end_ns = std::min(run_end_ns, facts.to_ns.value_or(run_end_ns));
  const std::int64_t shown_ns = std::max<std::int64_t>(0, *facts.end_ns - facts.start_ns);
  facts.outside_window_ns = run_end_ns - run_start_ns - shown_ns;
}

void describe_end(const klap::TraceReader& reader, const model::Selection& filter, BatchFilter& cut,
                  RunFacts& facts) {
  model::Progress& progress = facts.progress;
  progress = reader.progress();
  facts.complete = reader.complete();
  facts.damaged_chunks = reader.damaged_chunks();
  if (const std::int64_t end_ns =
          std::max(shifted(progress.now_ns, facts.shift_ns), cut.latest_ns());
      end_ns != missing) {
    describe_window(shifted(reader.catalog().runs[1].start_ns, facts.shift_ns), end_ns, facts);
  }
  if (progress.unrecorded_since_ns) {
    progress.unrecorded_since_ns = shifted(*progress.unrecorded_since_ns, facts.shift_ns);
  }
  if (filter.cuts_events()) {
    facts.has_unmarked_gaps = progress.partial && !cut.saw_marks() && !progress.unrecorded_since_ns;
    progress.partial = true;
  }
  std::erase_if(progress.in_flight, [&](const model::InFlight& commands) {
    return filter.to_ns || !cut.shows(reader.catalog(), commands.site);
  });
  if (reader.totals().empty()) {
    return;
  }
  if (filter.cuts_events()) {
    throw Error(
        fmt::format("{}: a trace made with --summary-only has no events to filter", facts.path));
  }
  try {
    facts.totals = decode_totals(reader.totals(), reader.catalog());
  } catch (const klap::Malformed& error) {
    throw Error(fmt::format("{}: {}", facts.path, error.what()));
  }
  shift(*facts.totals, facts.shift_ns);
}

/// False if the filter leaves the whole run out.
bool read_recording(klap::TraceReader& reader, const Recording& recording,
                    const model::Selection& filter, Axis& axis, RunVisitor& visitor,
                    const std::function<void(std::uint64_t)>& on_bytes) {
  model::Batch batch;
  bool has_batch = reader.next(batch);
  const model::Catalog& catalog = reader.catalog();
  const model::Run& run = catalog.runs[1];
  if (!filter.ranks.empty() && std::ranges::count(filter.ranks, run.rank) == 0) {
    return false;
  }
  RunFacts facts{.path = recording.path,
                 .shift_ns = catalog.runs.end_id() > 1 ? axis.add(run) : 0,
                 .copies = recording.copies};
  const std::int64_t run_start_ns = shifted(run.start_ns, facts.shift_ns);
  facts.axis_start_ns = std::min(axis.start_ns(), run_start_ns);
  const auto on_axis = [&](std::optional<std::int64_t> offset_ns) {
    return offset_ns ? std::optional(shifted(facts.axis_start_ns, *offset_ns)) : std::nullopt;
  };
  const std::optional<std::int64_t> from_ns = on_axis(filter.from_ns);
  facts.start_ns = std::max(run_start_ns, from_ns.value_or(run_start_ns));
  facts.to_ns = on_axis(filter.to_ns);
  BatchFilter cut(filter, from_ns, facts.to_ns, visitor.accounts_for_all_time());
  visitor.begin_run(catalog, facts);
  for (; has_batch; has_batch = reader.next(batch)) {
    if (facts.shift_ns != 0) {
      shift(batch, facts.shift_ns);
    }
    cut.apply(catalog, batch);
    visitor.on_batch(catalog, batch);
    on_bytes(reader.bytes_read());
  }
  describe_end(reader, filter, cut, facts);
  visitor.end_run(catalog, facts);
  return true;
}

}  // namespace

void read_traces(const std::vector<std::string>& files, const model::Selection& filter,
                 RunVisitor& visitor, const std::function<void(double)>& on_progress) {
  const std::vector<Recording> recordings = distinct_recordings(files);
  Axis axis;
  std::uint64_t total_bytes = 0;
  for (const Recording& recording : recordings) {
    total_bytes += recording.bytes;
    if (recording.run) {
      axis.add(*recording.run);
    }
  }
  std::uint64_t done_bytes = 0;
  const auto on_bytes = [&](std::uint64_t bytes) {
    if (on_progress && total_bytes != 0) {
      on_progress(std::min(
          1.0, static_cast<double>(done_bytes + bytes) / static_cast<double>(total_bytes)));
    }
  };
  bool any = false;
  for (const Recording& recording : recordings) {
    klap::TraceReader reader(recording.path);
    any = read_recording(reader, recording, filter, axis, visitor, on_bytes) || any;
    done_bytes += recording.bytes;
  }
  if (!any) {
    throw Error("none of the traces is of a rank that --rank names");
  }
}

void read_open_trace(std::FILE* file, const std::string& path, RunVisitor& visitor) {
  klap::TraceReader reader(file, path);
  Axis axis;
  read_recording(reader, {.path = path}, {}, axis, visitor, [](std::uint64_t /*bytes*/) {});
}

std::optional<std::uint32_t> DeviceNumbers::of(const model::Catalog& catalog, model::Id device) {
  const auto key_of = [&](model::Id id) {
    const model::Device& entry = catalog.devices[id];
    return std::tuple(catalog.backends[entry.backend].name, entry.name, entry.key);
  };
  if (device == 0) {
    return std::nullopt;
  }
  if (const auto found = numbers_.find(key_of(device)); found != numbers_.end()) {
    return found->second;
  }
  for (model::Id id = 1; id <= device; ++id) {
    numbers_.try_emplace(key_of(id), numbers_.size());
  }
  return numbers_[key_of(device)];
}

}  // namespace kernlap::analyze
