#include "report/summary_document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/units.hpp"
#include "report/row_labels.hpp"
#include "report/text.hpp"

namespace kernlap::report {
namespace {

using analyze::Distribution;
using analyze::format_count;
using analyze::format_time;
using analyze::Row;
using analyze::Summary;

const std::string dash(analyze::no_figure);

std::optional<double> spread_of(const Distribution& time) {
  return time.stddev() && time.total_ns > 0 ? std::optional(*time.stddev() / *time.mean())
                                            : std::nullopt;
}

std::optional<double> figure_of(const Row& row, const std::string& key) {
  const Distribution& time = row.tally.duration;
  if (key == "count") {
    return static_cast<double>(row.tally.count());
  }
  if (key == "mean" || key == "spread") {
    return key == "mean" ? time.mean() : spread_of(time);
  }
  const std::optional<std::int64_t> ns =
      key == "total"
          ? time.total()
          : (key == "median" ? time.median()
                             : (key == "p99" ? time.percentile(0.99)
                                             : (key == "min" ? time.min() : time.max())));
  return ns ? std::optional(static_cast<double>(*ns)) : std::nullopt;
}

/// Cuts a table to its first rows, and says so.
void add_table(Document& document, Table table, std::size_t top) {
  if (top != 0 && table.rows.size() > top) {
    const std::size_t hidden = table.rows.size() - top;
    table.rows.resize(top);
    table.rows.push_back({fmt::format("… {} more (--top 0 shows all)", format_count(hidden))});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

class Writer {
 public:
  Writer(const Summary& summary, std::size_t top, std::size_t name_width)
      : summary_(summary), top_(top), labels_(row_labels(summary.kernels, name_width)) {}

  Document write() {
    for (std::uint32_t id = 0; id < summary_.devices.size(); ++id) {
      add_device(id);
    }
    add_device(std::nullopt);
    add_ranks();
    add_host_calls();
    add_zones();
    add_counters();
    add_totals();
    add_findings();
    add_warnings(document_, summary_.warnings);
    return std::move(document_);
  }

 private:
  void add_device(std::optional<std::uint32_t> id) {
    if (std::ranges::count(summary_.kernels, id, &Row::device_id) +
            std::ranges::count(summary_.transfers, id, &Row::device_id) !=
        0) {
      document_.emplace_back(Heading{device_title(summary_, id)});
      add_kernels(id);
      add_transfers(id);
    }
  }

  void add_kernels(std::optional<std::uint32_t> id) {
    double total_ns = 0;
    for (const Row& row : summary_.kernels) {
      total_ns += row.device_id == id ? static_cast<double>(row.tally.duration.total_ns) : 0;
    }
    Table table{
        {"kernel", "share", "count", "total", "mean", "median", "p99", "min", "max", "spread"}};
    for (std::size_t index = 0; index < summary_.kernels.size(); ++index) {
      const Row& row = summary_.kernels[index];
      const Distribution& time = row.tally.duration;
      const std::optional<double> spread = spread_of(time);
      if (row.device_id == id) {
        table.rows.push_back(
            {labels_[index],
             time.count != 0 ? analyze::format_share(static_cast<double>(time.total_ns), total_ns)
                             : dash,
             format_count(row.tally.count()), format_time(time.total()), format_time(time.mean()),
             format_time(time.median()), format_time(time.percentile(0.99)),
             format_time(time.min()), format_time(time.max()),
             spread ? fmt::format("±{:.0f}%", 100 * *spread) : dash});
      }
    }
    add_table(document_, std::move(table), top_);
  }

  void add_transfers(std::optional<std::uint32_t> id) {
    Table table{{"transfer", "count", "bytes", "total", "mean", "bandwidth"}};
    for (const Row& row : summary_.transfers) {
      const analyze::Tally& tally = row.tally;
      if (row.device_id == id) {
        table.rows.push_back(
            {row.group.empty() ? row.name : fmt::format("{} [{}]", row.name, row.group),
             format_count(tally.count()),
             tally.bytes != 0 ? analyze::format_bytes(tally.bytes) : dash,
             format_time(tally.duration.total()), format_time(tally.duration.mean()),
             analyze::format_rate(row.bytes_per_second(), "B/s")});
      }
    }
    add_table(document_, std::move(table), top_);
  }

  void add_ranks() {
    Table table{{fmt::format("across {} traces", summary_.runs.size()), "least", "mean", "most",
                 "imbalance", "slowest"}};
    for (std::size_t index = 0; summary_.runs.size() > 1 && index < summary_.kernels.size();
         ++index) {
      const Row& row = summary_.kernels[index];
      const double mean_ns = static_cast<double>(row.tally.duration.total_ns) /
                             static_cast<double>(summary_.runs.size());
      if (mean_ns > 0) {
        table.rows.push_back(
            {labels_[index], format_time(row.imbalance.least_ns), format_time(mean_ns),
             format_time(row.imbalance.most_ns),
             fmt::format("{:.2f}x", static_cast<double>(row.imbalance.most_ns) / mean_ns),
             fit_to_width(printable(summary_.runs[row.imbalance.slowest_run].label()), 20)});
      }
    }
    add_table(document_, std::move(table), top_);
  }

  /// "build of saxpy, dot +3".
  [[nodiscard]] std::string build_label(const Row& build) const {
    std::vector<std::string> kernels;
    for (std::size_t index = 0; build.program && index < summary_.kernels.size(); ++index) {
      if (summary_.kernels[index].program == build.program &&
          std::ranges::count(kernels, labels_[index]) == 0) {
        kernels.push_back(labels_[index]);
      }
    }
    if (kernels.empty()) {
      return build.program
                 ? fmt::format("{} of source {:06x}", build.name, build.program->source_hash >> 40)
                 : build.name;
    }
    return fmt::format("{} of {}{}", build.name, kernels[0],
                       kernels.size() > 1 ? fmt::format(" +{}", kernels.size() - 1) : "");
  }

  void add_host_calls() {
    for (const std::vector<Row>* rows : {&summary_.builds, &summary_.waits}) {
      const std::size_t top = top_ == 0 ? 0 : std::min<std::size_t>(top_, 5);
      Table table{
          {rows == &summary_.builds ? "build" : "host wait", "count", "total", "mean", "max"}};
      for (const Row& row : *rows) {
        const Distribution& time = row.tally.duration;
        const std::string label = top == 0 || table.rows.size() < top ? build_label(row) : "";
        table.rows.push_back(
            {label + (row.tally.failed != 0 ? fmt::format(" ({} failed)", row.tally.failed) : ""),
             format_count(row.tally.count()), format_time(time.total()), format_time(time.mean()),
             format_time(time.max())});
      }
      add_table(document_, std::move(table), top);
    }
  }

  void add_zones() {
    Table table{{"zone", "count", "host", "self", "device", "launches"}};
    for (const analyze::ZoneRow& zone : summary_.zones) {
      table.rows.push_back({std::string(2 * std::min<std::size_t>(zone.depth, 16), ' ') + zone.name,
                            format_count(zone.tally.count()),
                            format_time(zone.tally.duration.total()), format_time(zone.self_ns),
                            zone.device_ns != 0 ? format_time(zone.device_ns) : dash,
                            zone.launches != 0 ? format_count(zone.launches) : dash});
    }
    add_table(document_, std::move(table), 2 * top_);
  }

  void add_counters() {
    Table table{{"counter or instant", "count", "min", "max", "last"}};
    for (const Row& row : summary_.counters) {
      const auto value = [&](double number) {
        return row.tally.least_value <= row.tally.most_value ? fmt::format("{:.10g}", number)
                                                             : dash;
      };
      table.rows.push_back({row.name, format_count(row.tally.count()), value(row.tally.least_value),
                            value(row.tally.most_value), value(row.tally.last_value)});
    }
    for (const Row& row : summary_.instants) {
      table.rows.push_back({row.name, format_count(row.tally.count())});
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
          ", device busy {}{} ({}): kernels {}, transfers {}, builds {}, idle {}",
          summary_.busy_is_exact ? "" : "about ", format_time(busy_ns),
          analyze::format_share(static_cast<double>(busy_ns), static_cast<double>(split.wall_ns())),
          format_time(split.kernels_ns), format_time(split.transfers_ns),
          format_time(split.builds_ns), format_time(split.idle_ns));
    }
    document_.emplace_back(Paragraph{text + '.', "Wall time"});

    const analyze::Launches& launches = summary_.launches;
    text = fmt::format("{} seen, {} timed", format_count(launches.seen()),
                       format_count(launches.timed));
    for (const auto& [count, word] : {std::pair(launches.unfinished, "unfinished"),
                                      {launches.failed, "failed"},
                                      {launches.suspect, "suspect"},
                                      {launches.dropped, "dropped"}}) {
      text += count != 0 ? fmt::format(", {} {}", format_count(count), word) : "";
    }
    text += launches.seen() == launches.timed ? ", none lost or suspect" : "";
    text += summary_.partial ? " (of a part of the run)." : ".";
    if (summary_.cost_ns > 0) {
      text += fmt::format(" kernlap's own cost: about {}.", format_time(summary_.cost_ns));
    }
    document_.emplace_back(Paragraph{text, "Launches:"});
  }

  void add_findings() {
    if (!summary_.findings.empty()) {
      document_.emplace_back(Heading{"What to fix"});
    }
    for (std::size_t index = 0; index < summary_.findings.size(); ++index) {
      const analyze::Finding& finding = summary_.findings[index];
      document_.emplace_back(Paragraph{fmt::format("{} {} Gain: at most {}.", finding.evidence,
                                                   finding.advice, format_time(finding.gain_ns)),
                                       fmt::format("{}.", index + 1)});
    }
  }

  const Summary& summary_;
  std::size_t top_;
  std::vector<std::string> labels_;
  Document document_;
};

}  // namespace

const std::vector<std::string>& sort_keys() {
  static const std::vector<std::string> keys{"total", "count", "mean",   "median", "p99",
                                             "min",   "max",   "spread", "name"};
  return keys;
}

void sort_rows(std::vector<Row>& rows, const std::string& key) {
  if (key == "name") {
    std::ranges::stable_sort(rows, {}, &Row::name);
  } else {
    std::ranges::stable_sort(rows, std::greater(),
                             [&](const Row& row) { return figure_of(row, key); });
  }
}

std::string device_title(const Summary& summary, std::optional<std::uint32_t> id) {
  if (!id) {
    return "Unknown device";
  }
  const analyze::DeviceRow& row = summary.devices[*id];
  std::string title =
      fmt::format("Device {}: {} ({}", *id, fit_to_width(printable(row.device.name), 64),
                  trace::to_string(row.device.backend));
  title += row.busy_ns ? ", busy " + format_time(row.busy_ns) : "";
  title += row.clock ? ", clock fit ±" + format_time(row.clock->uncertainty_ns) : "";
  return title + ')';
}

void add_warnings(Document& document, const std::vector<trace::Notice>& warnings) {
  for (const trace::Notice& warning : warnings) {
    document.emplace_back(
        Paragraph{fmt::format("{} [{}]", warning.message, warning.code), "warning:", true});
  }
}

Document summary_document(const Summary& summary, std::size_t top, std::size_t name_width) {
  return Writer(summary, top, name_width).write();
}

}  // namespace kernlap::report
