// Runs that a test writes event by event, so that it knows every figure beforehand.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "analyze/summary_builder.hpp"
#include "analyze/totals/stored_totals.hpp"
#include "import/trace_set.hpp"
#include "klap/totals_codec.hpp"
#include "klap/writer.hpp"

namespace kernlap::analyze {

inline constexpr std::int64_t us = 1000;
inline constexpr std::int64_t ms = 1000 * us;

/// One process with one queue on one device. Times are given from the start of the run.
class MadeRun {
 public:
  /// The clock does not start at 0, so that a forgotten origin shows.
  static constexpr std::int64_t start_ns = 5000 * ms;

  explicit MadeRun(std::int64_t length_ns, std::optional<std::int64_t> rank = {},
                   const std::string& device_key = "0") {
    catalog.runs.add({.rank = rank, .start_ns = start_ns, .start_unix_ns = start_ns});
    catalog.threads.add({catalog.processes.add({1, 100, "made"}), 100, "made"});
    catalog.queues.add({1, catalog.devices.add({.run = 1, .name = "GPU", .key = device_key}), 1});
    progress = {.now_ns = start_ns + length_ns, .ended = true};
  }

  model::Site site(model::Kind kind, const std::string& name, std::uint32_t flags = 0) {
    const bool is_command = kind == model::Kind::kernel || kind == model::Kind::transfer;
    return {.kind = kind,
            .flags = flags,
            .name = name_id(name),
            .thread = 1,
            .queue = is_command ? 1U : 0U,
            .device = is_command ? 1U : 0U};
  }

  model::Id name_id(const std::string& name) {
    const auto [place, is_new] = names_.try_emplace(name, catalog.names.end_id());
    return is_new ? catalog.names.add(name) : place->second;
  }

  /// `call` is the host's call, and `work` the time on the device.
  void command(const model::Site& of, Stretch call, Stretch work) {
    batch.commands.push_back({.site = index_of(of),
                              .status = model::Status::timed,
                              .call_begin_ns = start_ns + call.begin_ns,
                              .call_end_ns = start_ns + call.end_ns,
                              .start_ns = start_ns + work.begin_ns,
                              .end_ns = start_ns + work.end_ns});
  }

  /// A kernel that starts the moment it is enqueued.
  void kernel(const std::string& name, std::int64_t begin_ns, std::int64_t end_ns,
              std::uint32_t flags = 0) {
    command(site(model::Kind::kernel, name, flags), {begin_ns, begin_ns}, {begin_ns, end_ns});
  }

  void span(const model::Site& of, std::int64_t begin_ns, std::int64_t end_ns, double value = 0) {
    batch.spans.push_back(
        {index_of(of), model::Status::timed, start_ns + begin_ns, start_ns + end_ns, value});
  }

  void zone(const std::string& name, std::int64_t begin_ns, std::int64_t end_ns) {
    model::Site of = site(model::Kind::range, name);
    const auto [place, is_new] = zones_.try_emplace(name, catalog.zones.end_id());
    of.zone = is_new ? catalog.zones.add({0, of.name}) : place->second;
    span(of, begin_ns, end_ns);
  }

  void unrecorded(std::int64_t begin_ns, std::int64_t end_ns) {
    span({.kind = model::Kind::unrecorded}, begin_ns, end_ns);
    progress.partial = true;
  }

  [[nodiscard]] RunTotals totals() const {
    TotalsAccumulator tallier;
    tallier.on_batch(catalog, batch);
    tallier.on_progress(catalog, progress);
    return tallier.take_totals(catalog, {});
  }

  model::Catalog catalog;
  model::Batch batch;
  model::Progress progress;
  std::optional<TotalsBudget> summary_only;  ///< if set, its file holds totals in place of events

 private:
  std::uint32_t index_of(const model::Site& of) {
    if (batch.sites.empty() || batch.sites.back() != of) {
      batch.sites.push_back(of);
    }
    return static_cast<std::uint32_t>(batch.sites.size() - 1);
  }

  std::map<std::string, model::Id> names_;
  std::map<std::string, model::Id> zones_;
};

/// A trace file for each run, in a folder that is removed again.
class MadeFiles {
 public:
  explicit MadeFiles(const std::vector<MadeRun>& runs) {
    std::filesystem::create_directory(folder_);
    for (const MadeRun& run : runs) {
      paths.push_back((folder_ / (std::to_string(paths.size()) + ".klap")).string());
      std::ofstream file(paths.back(), std::ios::binary);
      klap::TraceWriter writer([&](std::string_view bytes) { file << bytes; });
      if (run.summary_only) {
        writer.write_totals(run.catalog,
                            store_totals(run.totals(), klap::encoded_size, *run.summary_only));
      } else {
        writer.on_batch(run.catalog, run.batch);
      }
      writer.on_progress(run.catalog, run.progress);
    }
  }
  MadeFiles(const MadeFiles&) = delete;
  MadeFiles& operator=(const MadeFiles&) = delete;
  ~MadeFiles() {
    std::error_code error;
    std::filesystem::remove_all(folder_, error);
  }

  std::vector<std::string> paths;

 private:
  std::filesystem::path folder_ = std::filesystem::path(testing::TempDir()) /
                                  ("kernlap-test-" + std::to_string(std::random_device()()));
};

inline TraceSummary summary_of(const std::vector<MadeRun>& runs,
                               const model::Selection& filter = {},
                               Grouping grouping = Grouping::none) {
  SummaryBuilder builder(grouping);
  imports::read_traces(MadeFiles(runs).paths, filter, builder);
  return builder.finish();
}

/// The codes of findings or warnings.
template <class Item>
std::vector<std::string> codes_of(const std::vector<Item>& items) {
  std::vector<std::string> codes;
  codes.reserve(items.size());
  for (const Item& item : items) {
    codes.push_back(item.code);
  }
  return codes;
}

}  // namespace kernlap::analyze
