#include <fmt/core.h>

#include "base/text/escaping.hpp"
#include "report/summary_formats.hpp"

namespace kernlap::report {
namespace {

template <class Number>
std::string cell(const std::optional<Number>& number) {
  return number ? fmt::format("{}", *number) : "";
}

std::string line_of(const analyze::TraceSummary& summary, const analyze::Row& row) {
  const analyze::EventTotals& totals = row.totals;
  const analyze::Distribution& time = totals.duration;
  const model::Site& site = totals.site;
  return fmt::format(
      "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", model::to_string(site.kind),
      base::csv_field(row.name), row.backend.name,
      row.device_id ? base::csv_field(summary.devices[*row.device_id].device.name) : "",
      cell(row.device_id), totals.count(), time.count, cell(time.total()), cell(time.min()),
      cell(time.median()), cell(time.mean()), cell(time.percentile(0.99)), cell(time.max()),
      cell(time.stddev()), totals.bytes != 0 ? std::to_string(totals.bytes) : "",
      base::csv_field(row.group),
      row.program ? fmt::format("h{:016x}", row.program->source_hash) : "",
      row.program ? base::csv_field(row.program->options) : "");
}

}  // namespace

std::string summary_csv(const analyze::TraceSummary& summary) {
  std::string out =
      "kind,name,backend,device,device_id,count,timed,total_ns,min_ns,median_ns,mean_ns,p99_ns,"
      "max_ns,stddev_ns,bytes,group,source_hash,options\n";
  for (const auto* rows : {&summary.kernels, &summary.transfers, &summary.builds, &summary.waits}) {
    for (const analyze::Row& row : *rows) {
      out += line_of(summary, row);
    }
  }
  for (const analyze::ZoneRow& zone : summary.zones) {
    analyze::Row row;
    row.name = summary.path_of(zone);
    row.totals = zone.totals;
    row.totals.site.kind = model::Kind::range;
    out += line_of(summary, row);
  }
  return out;
}

}  // namespace kernlap::report
