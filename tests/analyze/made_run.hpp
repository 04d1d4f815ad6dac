// Runs that a test writes event by event, so that it knows every figure beforehand.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "analyze/summary_builder.hpp"
#include "analyze/totals/stored_totals.hpp"
#include "import/trace_set.hpp"
#include "klap/totals_codec.hpp"
#include "klap/writer.hpp"
#include "model/builder.hpp"
#include "model/kinds.hpp"

namespace kernlap::analyze {

inline constexpr std::int64_t us = 1000;
inline constexpr std::int64_t ms = 1000 * us;

/// A site with names in place of ids.
struct MadeSite {
  model::Kind kind = model::Kind::kernel;
  std::string name;
  std::uint32_t flags = 0;
  std::string call;
  std::string device;        ///< the key of another device than the run's own
  std::uint64_t groups = 0;  ///< of a kernel, each with 64 work-items; 0 for no work size
  std::uint64_t bytes = 0;
  std::uint64_t source_hash = 0;
  bool waits_for_queue = false;
};

/// One process with one thread, and one queue on each device. Times are given from the start of
/// the run. It is a script for a model::Builder, so a test can copy it and add to the copy.
class MadeRun {
 public:
  /// The clock does not start at 0, so that a forgotten origin shows.
  static constexpr std::int64_t start_ns = 5000 * ms;
  static constexpr std::uint64_t compute_units = 80;

  explicit MadeRun(std::int64_t length_ns, std::optional<std::int64_t> rank = {},
                   std::string device_key = "0")
      : progress{.now_ns = start_ns + length_ns, .ended = true},
        rank_(rank),
        device_key_(std::move(device_key)) {}

  /// `call` is the host's call, and `work` the time on the device.
  void command(const MadeSite& site, Stretch call, Stretch work) {
    steps_.emplace_back([=](model::Builder& builder, const std::string& device) {
      builder.add_command(site_of(site, builder, device),
                          {.status = model::Status::timed,
                           .call_begin_ns = start_ns + call.begin_ns,
                           .call_end_ns = start_ns + call.end_ns,
                           .start_ns = start_ns + work.begin_ns,
                           .end_ns = start_ns + work.end_ns});
    });
  }

  /// A kernel that starts the moment it is enqueued.
  void kernel(const std::string& name, std::int64_t begin_ns, std::int64_t end_ns,
              std::uint32_t flags = 0) {
    command({model::Kind::kernel, name, flags}, {begin_ns, begin_ns}, {begin_ns, end_ns});
  }

  void span(const MadeSite& site, std::int64_t begin_ns, std::int64_t end_ns, double value = 0) {
    steps_.emplace_back([=](model::Builder& builder, const std::string& device) {
      builder.add_span(
          site_of(site, builder, device),
          {.begin_ns = start_ns + begin_ns, .end_ns = start_ns + end_ns, .value = value});
    });
  }

  void zone(const std::string& name, std::int64_t begin_ns, std::int64_t end_ns) {
    span({model::Kind::range, name}, begin_ns, end_ns);
  }

  void unrecorded(std::int64_t begin_ns, std::int64_t end_ns) {
    span({model::Kind::unrecorded}, begin_ns, end_ns);
    progress.partial = true;
  }

  /// Makes the events so far a batch of their own.
  void end_batch() {
    steps_.emplace_back(
        [](model::Builder& builder, const std::string& /*device*/) { builder.flush(); });
  }

  /// Sends the batches, but no Progress, and returns their catalog.
  model::Catalog send_events(model::Sink& sink) const {
    model::Builder builder({.rank = rank_, .start_ns = start_ns, .start_unix_ns = start_ns}, sink);
    queue_on(device_key_, builder);
    for (const Step& step : steps_) {
      step(builder, device_key_);
    }
    builder.flush();
    return builder.catalog();
  }

  [[nodiscard]] RunTotals totals() const {
    TotalsAccumulator accumulator;
    const model::Catalog catalog = send_events(accumulator);
    accumulator.on_progress(catalog, progress);
    return accumulator.take_totals(catalog, {});
  }

  void write(klap::TraceWriter& writer) const {
    TotalsAccumulator unused;
    const model::Catalog catalog = summary_only ? send_events(unused) : send_events(writer);
    if (summary_only) {
      writer.write_totals(catalog, store_totals(totals(), klap::encoded_size, *summary_only));
    }
    writer.on_progress(catalog, progress);
  }

  model::Progress progress;
  std::optional<TotalsBudget> summary_only;  ///< if set, its file holds totals in place of events

 private:
  using Step = std::function<void(model::Builder& builder, const std::string& device)>;
  static constexpr std::int64_t pid = 100;

  static model::Id queue_on(const std::string& device_key, model::Builder& builder) {
    const model::Id device =
        builder.device({.name = "GPU", .key = device_key, .compute_units = compute_units});
    return builder.queue(builder.process(pid, "made"), device, device);
  }

  static model::Site site_of(const MadeSite& made, model::Builder& builder,
                             const std::string& usual_device) {
    const model::Id thread = builder.thread(builder.process(pid), pid, "made");
    const model::Id queue = queue_on(made.device.empty() ? usual_device : made.device, builder);
    model::Site site = model::is_device_command(made.kind)
                           ? builder.command_site(made.kind, made.name, queue, thread)
                           : builder.span_site(made.kind, made.name, thread);
    site.flags = made.flags;
    site.call = made.call.empty() ? 0 : builder.name(made.call);
    site.bytes = made.bytes;
    site.program = made.source_hash == 0 ? 0 : builder.program({made.source_hash});
    if (made.groups != 0) {
      site.dimensions = 1;
      site.local[0] = 64;
      site.global[0] = 64 * made.groups;
    }
    if (made.waits_for_queue) {
      site.queue = queue;
    }
    return site;
  }

  std::optional<std::int64_t> rank_;
  std::string device_key_;
  std::vector<Step> steps_;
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
      run.write(writer);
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
