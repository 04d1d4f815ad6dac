#include "analyze/trace_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analyze/totals_codec.hpp"
#include "trace/malformed.hpp"
#include "trace/paths.hpp"
#include "trace/reader.hpp"

namespace kernlap::analyze {
namespace {

namespace fs = std::filesystem;
using trace::missing;

std::int64_t shifted(std::int64_t ns, std::int64_t shift_ns) {
  return ns == missing ? ns
                       : std::clamp(ns + shift_ns, -trace::time_limit_ns, trace::time_limit_ns);
}

/// The common time axis: the monotonic clock of the first file's host.
class Axis {
 public:
  /// What to add to a run's times.
  std::int64_t add(const trace::Run& run) {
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
  std::int64_t start_ns_ = trace::time_limit_ns;
};

void shift(trace::Batch& batch, std::int64_t shift_ns) {
  for (trace::Command& command : batch.commands) {
    for (std::int64_t* time : {&command.call_begin_ns, &command.call_end_ns, &command.queued_ns,
                               &command.submit_ns, &command.start_ns, &command.end_ns}) {
      *time = shifted(*time, shift_ns);
    }
  }
  for (trace::Span& span : batch.spans) {
    span.begin_ns = shifted(span.begin_ns, shift_ns);
    span.end_ns = shifted(span.end_ns, shift_ns);
  }
}

struct Cut {
  trace::Selector selector;
  std::int64_t from_ns;
  std::int64_t to_ns;

  void apply(const trace::Catalog& catalog, trace::Batch& batch) {
    std::vector<char> admitted;
    admitted.reserve(batch.sites.size());
    for (const trace::Site& site : batch.sites) {
      admitted.push_back(selector.admits(catalog, site) ? 1 : 0);
    }
    const auto is_out = [&](std::uint32_t site, std::int64_t ns) {
      return admitted[site] == 0 || ns < from_ns || ns >= to_ns;
    };
    std::erase_if(batch.commands, [&](const trace::Command& command) {
      return is_out(command.site,
                    command.start_ns != missing ? command.start_ns : command.call_begin_ns);
    });
    std::erase_if(batch.spans,
                  [&](const trace::Span& span) { return is_out(span.site, span.begin_ns); });
  }
};

void describe_end(const trace::Reader& reader, const Filter& filter, Cut& cut, RunFacts& facts) {
  facts.progress = reader.progress();
  facts.complete = reader.complete();
  facts.damaged_chunks = reader.damaged_chunks();
  if (facts.progress.now_ns != missing) {
    facts.end_ns = std::min(shifted(facts.progress.now_ns, facts.shift_ns), cut.to_ns);
  }
  facts.progress.partial = facts.progress.partial || filter.cuts_events();
  std::erase_if(facts.progress.in_flight, [&](const trace::InFlight& commands) {
    return filter.to_ns || !cut.selector.admits(reader.catalog(), commands.site);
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
  } catch (const trace::Malformed& error) {
    throw Error(fmt::format("{}: {}", facts.path, error.what()));
  }
}

/// False if the filter leaves the whole run out.
bool read_trace(const std::string& path, const Filter& filter, Axis& axis, RunVisitor& visitor,
                const std::function<void(std::uint64_t)>& on_bytes) {
  trace::Reader reader(path);
  trace::Batch batch;
  bool has_batch = reader.next(batch);
  const trace::Catalog& catalog = reader.catalog();
  const trace::Run& run = catalog.runs[1];
  if (!filter.ranks.empty() && std::ranges::count(filter.ranks, run.rank) == 0) {
    return false;
  }
  RunFacts facts{.path = path, .shift_ns = catalog.runs.end_id() > 1 ? axis.add(run) : 0};
  facts.axis_start_ns = std::min(axis.start_ns(), shifted(run.start_ns, facts.shift_ns));
  Cut cut{trace::Selector(filter.selection),
          filter.from_ns ? shifted(facts.axis_start_ns, *filter.from_ns) : missing,
          filter.to_ns ? shifted(facts.axis_start_ns, *filter.to_ns) : trace::time_limit_ns + 1};
  facts.start_ns = std::max(shifted(run.start_ns, facts.shift_ns), cut.from_ns);
  visitor.begin_run(catalog, facts);
  for (; has_batch; has_batch = reader.next(batch)) {
    if (facts.shift_ns != 0) {
      shift(batch, facts.shift_ns);
    }
    if (filter.cuts_events()) {
      cut.apply(catalog, batch);
    }
    visitor.on_batch(catalog, batch);
    on_bytes(reader.bytes_read());
  }
  describe_end(reader, filter, cut, facts);
  visitor.end_run(catalog, facts);
  return true;
}

std::uint64_t size_of(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(trace::path_of(path), error);
  return error ? 0 : bytes;
}

}  // namespace

std::vector<std::string> find_traces(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  std::error_code error;
  const auto add = [&](const std::string& file) {
    const fs::path real = fs::canonical(trace::path_of(file), error);
    if (error || seen.insert(real).second) {
      files.push_back(file);
    }
  };
  for (const std::string& path : paths) {
    if (!fs::is_directory(trace::path_of(path), error)) {
      add(path);
      continue;
    }
    std::vector<std::string> inside;
    for (const fs::directory_entry& entry : fs::directory_iterator(trace::path_of(path), error)) {
      if (entry.path().extension() == ".klap" &&
          !entry.path().filename().string().starts_with('.')) {
        inside.push_back(entry.path().string());
      }
    }
    if (inside.empty()) {
      throw Error(
          fmt::format("{}: {}", path, error ? error.message() : "the folder holds no .klap file"));
    }
    // Shorter first, so that rank 2 comes before rank 10.
    std::ranges::sort(inside, {}, [](const std::string& name) {
      return std::pair(name.size(), std::string_view(name));
    });
    std::ranges::for_each(inside, add);
  }
  return files;
}

void read_traces(const std::vector<std::string>& files, const Filter& filter, RunVisitor& visitor,
                 const std::function<void(double)>& on_progress) {
  Axis axis;
  std::uint64_t total_bytes = 0;
  for (const std::string& path : files) {
    total_bytes += size_of(path);
    if (files.size() > 1 && size_of(path) != 0) {  // a pipe can be read only once
      trace::Reader reader(path);
      if (reader.read_run()) {
        axis.add(reader.catalog().runs[1]);
      }
    }
  }
  std::uint64_t done_bytes = 0;
  bool any = false;
  for (const std::string& path : files) {
    const bool taken = read_trace(path, filter, axis, visitor, [&](std::uint64_t bytes) {
      if (on_progress && total_bytes != 0) {
        on_progress(std::min(
            1.0, static_cast<double>(done_bytes + bytes) / static_cast<double>(total_bytes)));
      }
    });
    any = any || taken;
    done_bytes += size_of(path);
  }
  if (!any) {
    throw Error("none of the traces is of a rank that --rank names");
  }
}

std::optional<std::uint32_t> DeviceNumbers::of(const trace::Catalog& catalog, trace::Id device) {
  const auto key_of = [&](trace::Id id) {
    const trace::Device& entry = catalog.devices[id];
    return std::tuple(entry.backend, entry.name, entry.key);
  };
  if (device == 0) {
    return std::nullopt;
  }
  if (const auto found = numbers_.find(key_of(device)); found != numbers_.end()) {
    return found->second;
  }
  for (trace::Id id = 1; id <= device; ++id) {
    numbers_.try_emplace(key_of(id), numbers_.size());
  }
  return numbers_[key_of(device)];
}

}  // namespace kernlap::analyze
