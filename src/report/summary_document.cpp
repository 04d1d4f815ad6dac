#include "report/summary_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "analyze/warnings.hpp"
#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cause_tables.hpp"
#include "report/row_labels.hpp"
#include "report/shown_part.hpp"

namespace kernlap::report {
namespace {

using analyze::Distribution;
using analyze::Row;
using analyze::TraceSummary;
using base::format_count;
using base::format_time;

const std::string dash(base::no_figure);

/// Cuts a table to its first rows, and says so. `rows_not_made` were left out by the caller.
void add_table(Document& document, Table table, std::size_t top, std::size_t rows_not_made = 0) {
  std::size_t hidden = rows_not_made;
  if (top != 0 && table.rows.size() > top) {
    hidden += table.rows.size() - top;
    table.rows.resize(top);
  }
  if (hidden != 0) {
    table.rows.push_back({fmt::format("… {} more (--top 0 shows all)", format_count(hidden))});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

class SummaryLayout {
 public:
  SummaryLayout(const TraceSummary& summary, std::size_t top, std::size_t name_width)
      : summary_(summary),
        top_(top),
        name_width_(name_width),
        labels_(row_labels(summary.kernels, name_width)) {}

  Document write() {
    add_devices();
    add_ranks();
    add_host_calls();
    add_zones();
    add_counters();
    add_totals();
    add_idle_time(document_, summary_, top_);
    add_findings(document_, summary_);
    add_warnings(document_, summary_.warnings);
    return std::move(document_);
  }

 private:
  using Indices = std::vector<std::size_t>;

  /// For each device, and last for the unknown one, the indices of its rows.
  [[nodiscard]] std::vector<Indices> by_device(const std::vector<Row>& rows) const {
    std::vector<Indices> lists(summary_.devices.size() + 1);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      lists[rows[index].device_id.value_or(summary_.devices.size())].push_back(index);
    }
    return lists;
  }

  void add_devices() {
    const std::vector<Indices> kernels = by_device(summary_.kernels);
    const std::vector<Indices> transfers = by_device(summary_.transfers);
    for (std::uint32_t id = 0; id < kernels.size(); ++id) {
      if (!kernels[id].empty() || !transfers[id].empty()) {
        const bool is_known = id < summary_.devices.size();
        document_.emplace_back(
            Heading{device_title(summary_, is_known ? std::optional(id) : std::nullopt)});
        add_kernels(kernels[id]);
        add_transfers(transfers[id]);
      }
    }
  }

  void add_kernels(const Indices& indices) {
    double total_ns = 0;
    for (const std::size_t index : indices) {
      total_ns += static_cast<double>(summary_.kernels[index].totals.duration.total_ns);
    }
    Table table{
        {"kernel", "share", "count", "total", "mean", "median", "p99", "min", "max", "spread"}};
    const std::size_t shown = top_ == 0 ? indices.size() : std::min(top_, indices.size());
    for (const std::size_t index : std::span(indices).first(shown)) {
      const Row& row = summary_.kernels[index];
      const Distribution& time = row.totals.duration;
      const std::optional<double> spread = time.relative_stddev();
      table.rows.push_back(
          {labels_[index],
           time.count != 0 ? base::format_share(static_cast<double>(time.total_ns), total_ns)
                           : dash,
           format_count(row.totals.count()), format_time(time.total()), format_time(time.mean()),
           format_time(time.median()), format_time(time.percentile(0.99)), format_time(time.min()),
           format_time(time.max()), spread ? fmt::format("±{:.0f}%", 100 * *spread) : dash});
    }
    add_table(document_, std::move(table), top_, indices.size() - shown);
  }

  void add_transfers(const Indices& indices) {
    Table table{{"transfer", "count", "bytes", "total", "mean", "bandwidth"}};
    for (const std::size_t index : indices) {
      const Row& row = summary_.transfers[index];
      const analyze::EventTotals& totals = row.totals;
      table.rows.push_back(
          {row.group.empty() ? row.name : fmt::format("{} [{}]", row.name, row.group),
           format_count(totals.count()),
           totals.bytes != 0 ? base::format_bytes(totals.bytes) : dash,
           format_time(totals.duration.total()), format_time(totals.duration.mean()),
           base::format_rate(row.bytes_per_second(), "B/s")});
    }
    add_table(document_, std::move(table), top_);
  }

  /// One line for each kernel, however many devices, queues or builds give it a row.
  void add_ranks() {
    if (summary_.runs.size() < 2) {
      return;
    }
    std::vector<Row> kernels;
    std::set<std::pair<std::string_view, std::string_view>> listed;
    for (const Row& row : summary_.kernels) {
      const std::string_view size = analyze::size_group_of(row, summary_.grouping);
      if (row.imbalance.total_ns > 0 && listed.emplace(row.name, size).second) {
        Row& kernel = kernels.emplace_back();
        kernel.name = row.name;
        kernel.group = size;
        kernel.imbalance = row.imbalance;
      }
    }
    const std::vector<std::string> labels = row_labels(kernels, name_width_);
    Table table{{fmt::format("across {} traces", summary_.runs.size()), "least", "mean", "most",
                 "imbalance", "slowest"}};
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      const analyze::Imbalance& imbalance = kernels[index].imbalance;
      const double mean_ns =
          static_cast<double>(imbalance.total_ns) / static_cast<double>(summary_.runs.size());
      table.rows.push_back(
          {labels[index], format_time(imbalance.least_ns), format_time(mean_ns),
           format_time(imbalance.most_ns),
           fmt::format("{:.2f}x", static_cast<double>(imbalance.most_ns) / mean_ns),
           base::fit_to_width(base::printable(summary_.runs[imbalance.slowest_run].label()), 20)});
    }
    add_table(document_, std::move(table), top_);
  }

  struct BuiltKernels {
    std::string_view first;
    std::set<std::string_view> all;
  };
  /// The labels of kernels, by the source and options of their program.
  using KernelsByProgram = std::map<std::pair<std::uint64_t, std::string_view>, BuiltKernels>;

  [[nodiscard]] KernelsByProgram kernels_by_program() const {
    KernelsByProgram programs;
    for (std::size_t index = 0; index < summary_.kernels.size(); ++index) {
      if (const std::optional<model::Program>& program = summary_.kernels[index].program) {
        programs.try_emplace({program->source_hash, program->options}, BuiltKernels{labels_[index]})
            .first->second.all.insert(labels_[index]);
      }
    }
    return programs;
  }

  /// "build of saxpy +3". A row without a program has only its name.
  static std::string call_label(const Row& row, const KernelsByProgram& programs) {
    if (!row.program) {
      return row.name;
    }
    const auto found = programs.find({row.program->source_hash, row.program->options});
    if (found == programs.end()) {
      return fmt::format("{} of source {:06x}", row.name, row.program->source_hash >> 40);
    }
    const std::size_t others = found->second.all.size() - 1;
    return fmt::format("{} of {}{}", row.name, found->second.first,
                       others != 0 ? fmt::format(" +{}", others) : "");
  }

  void add_host_calls() {
    const KernelsByProgram programs = kernels_by_program();
    for (const std::vector<Row>* rows : {&summary_.builds, &summary_.waits}) {
      Table table{
          {rows == &summary_.builds ? "build" : "host wait", "count", "total", "mean", "max"}};
      for (const Row& row : *rows) {
        const Distribution& time = row.totals.duration;
        table.rows.push_back(
            {call_label(row, programs) +
                 (row.totals.failed != 0 ? fmt::format(" ({} failed)", row.totals.failed) : ""),
             format_count(row.totals.count()), format_time(time.total()), format_time(time.mean()),
             format_time(time.max())});
      }
      add_table(document_, std::move(table), std::min<std::size_t>(top_, 5));
    }
  }

  void add_zones() {
    Table table{{"zone", "count", "host", "self", "device", "launches"}};
    for (const analyze::ZoneRow& zone : summary_.zones) {
      table.rows.push_back({std::string(2 * std::min<std::size_t>(zone.depth, 16), ' ') + zone.name,
                            format_count(zone.totals.count()),
                            format_time(zone.totals.duration.total()), format_time(zone.self_ns),
                            zone.device_ns != 0 ? format_time(zone.device_ns) : dash,
                            zone.launches != 0 ? format_count(zone.launches) : dash});
    }
    add_table(document_, std::move(table), 2 * top_);
  }

  void add_counters() {
    Table table{{"counter or instant", "count", "min", "max", "last"}};
    for (const Row& row : summary_.counters) {
      const auto value = [&](double number) {
        return row.totals.least_value <= row.totals.most_value ? fmt::format("{:.10g}", number)
                                                               : dash;
      };
      table.rows.push_back({row.name, format_count(row.totals.count()),
                            value(row.totals.least_value), value(row.totals.most_value),
                            value(row.totals.last_value)});
    }
    for (const Row& row : summary_.instants) {
      table.rows.push_back({row.name, format_count(row.totals.count())});
    }
    add_table(document_, std::move(table), top_);
  }

  void add_totals() {
    const analyze::WallSplit& split = summary_.split;
    std::string text = format_time(split.wall_ns()) + (summary_.runs.size() > 1 ? " a run" : "");
    const std::int64_t busy_ns = split.kernels_ns + split.transfers_ns;
    if (std::ranges::any_of(summary_.devices, [](const analyze::DeviceRow& device) {
          return device.busy_ns.has_value();
        })) {
      text += fmt::format(
          ", device busy {}{} ({}): kernels {}, transfers {}, builds {}, {} {}",
          summary_.busy_is_exact ? "" : "about ", format_time(busy_ns),
          base::format_share(static_cast<double>(busy_ns), static_cast<double>(split.wall_ns())),
          format_time(split.kernels_ns), format_time(split.transfers_ns),
          format_time(split.builds_ns), summary_.has_unmarked_gaps ? "idle or left out" : "idle",
          format_time(split.idle_ns));
    }
    document_.emplace_back(Paragraph{text + '.', "Wall time"});
    add_shown_part(document_, summary_);

    const analyze::Launches& launches = summary_.launches;
    text = fmt::format("{} seen, {} timed", format_count(launches.seen()),
                       format_count(launches.timed));
    for (const auto& [count, word] : {std::pair(launches.unfinished, "unfinished"),
                                      {launches.failed, "failed"},
                                      {launches.suspect, "suspect"},
                                      {launches.dropped, "dropped"}}) {
      text += count != 0 ? fmt::format(", {} {}", format_count(count), word) : "";
    }
    if (analyze::may_have_missed_launches(summary_)) {
      text += "; there may have been more, as a warning tells";
    } else if (launches.seen() == launches.timed) {
      text += ", none lost or suspect";
    }
    text += summary_.partial ? " (of a part of the run)." : ".";
    if (summary_.cost_ns > 0) {
      text += fmt::format(" kernlap's own cost: about {}.", format_time(summary_.cost_ns));
    }
    document_.emplace_back(Paragraph{text, "Launches:"});
  }

  const TraceSummary& summary_;
  std::size_t top_;
  std::size_t name_width_;
  std::vector<std::string> labels_;
  Document document_;
};

}  // namespace

std::string device_title(const TraceSummary& summary, std::optional<std::uint32_t> id) {
  if (!id) {
    return "Unknown device";
  }
  const analyze::DeviceRow& row = summary.devices[*id];
  std::string title =
      fmt::format("Device {}: {} ({}", *id,
                  base::fit_to_width(base::printable(row.device.name), 64), row.backend.name);
  title += row.busy_ns ? ", busy " + format_time(row.busy_ns) : "";
  title += row.clock ? ", clock fit ±" + format_time(row.clock->uncertainty_ns) : "";
  return title + ')';
}

void add_warnings(Document& document, const std::vector<model::Notice>& warnings) {
  for (const model::Notice& warning : warnings) {
    document.emplace_back(
        Paragraph{fmt::format("{} [{}]", warning.message, warning.code), "warning:", true});
  }
}

Document summary_document(const TraceSummary& summary, std::size_t top, std::size_t name_width) {
  return SummaryLayout(summary, top, name_width).write();
}

}  // namespace kernlap::report
