#include <fmt/core.h>

#include "base/text/units.hpp"
#include "report/cause_json.hpp"
#include "report/figures_json.hpp"
#include "report/json.hpp"
#include "report/summary_formats.hpp"

namespace kernlap::report {
namespace {

using analyze::EventTotals;
using analyze::Row;
using analyze::TraceSummary;

Json split_json(const analyze::WallSplit& split) {
  return {{"wall_ns", split.wall_ns()},         {"kernels_ns", split.kernels_ns},
          {"transfers_ns", split.transfers_ns}, {"builds_ns", split.builds_ns},
          {"idle_ns", split.idle_ns},           {"unrecorded_ns", split.unrecorded_ns}};
}

void add_kernel_details(Json& json, const TraceSummary& summary, const Row& row) {
  const EventTotals& totals = row.totals;
  json["first_ns"] = totals.duration.count != 0 ? Json(totals.first_ns) : Json();
  if (row.backend.reports_kernel_resources) {
    json["registers"] = totals.registers;
    json["shared_bytes"] = totals.shared_bytes;
  }
  add_kernel_figures(json, totals);
  for (std::size_t stage = 0; stage < totals.stages.size(); ++stage) {
    const analyze::StageTotals& it = totals.stages[stage];
    json["stage_total_ns"][analyze::stage_names[stage]] =
        it.count != 0 ? Json(it.total_ns) : Json();
  }
  json["sizes"] = list_of(totals.sizes, [](const analyze::SizeTotals& size) {
    const model::Site& site = size.site;
    return Json{
        {"global", std::vector(site.global.begin(), site.global.begin() + site.dimensions)},
        {"local", site.local[0] != 0
                      ? Json(std::vector(site.local.begin(), site.local.begin() + site.dimensions))
                      : Json()},
        {"timed", size.count},
        {"total_ns", size.total_ns}};
  });
  if (summary.runs.size() > 1 && row.imbalance.total_ns > 0) {
    const double mean_ns =
        static_cast<double>(row.imbalance.total_ns) / static_cast<double>(summary.runs.size());
    json["imbalance"] = {
        {"min_ns", row.imbalance.least_ns},
        {"mean_ns", mean_ns},
        {"max_ns", row.imbalance.most_ns},
        {"ratio", static_cast<double>(row.imbalance.most_ns) / mean_ns},
        {"slowest_run", row.imbalance.slowest_run},
        {"slowest_rank", or_null(summary.runs[row.imbalance.slowest_run].run.rank)}};
  }
}

/// Of a counter or an instant.
Json moment_json(const Row& row) {
  const EventTotals& totals = row.totals;
  Json json{{"name", text_json(row.name)}, {"count", totals.count()}};
  for (const auto& [key, value] : {std::pair("min", totals.least_value),
                                   {"max", totals.most_value},
                                   {"last", totals.last_value}}) {
    if (totals.site.kind == model::Kind::counter) {
      json[key] = totals.least_value <= totals.most_value ? Json(value) : Json();
    }
  }
  return json;
}

Json run_json(const analyze::RunRow& row) {
  return {{"file", text_json(row.path)},
          {"command", list_of(row.run.command, text_json)},
          {"host", text_json(row.run.host)},
          {"rank", or_null(row.run.rank)},
          {"start_unix_ns", row.run.start_unix_ns},
          {"exit_status", or_null(row.exit_status)},
          {"complete", row.complete},
          {"time", split_json(row.split)},
          {"processes", list_of(row.processes, [](const model::Process& process) {
             return Json{{"pid", process.pid}, {"name", text_json(process.name)}};
           })}};
}

Json device_json(const TraceSummary& summary, const analyze::DeviceRow& row) {
  Json clock;
  if (row.clock) {
    clock = {{"offset_ns", row.clock->offset_ns},
             {"drift_ppm", row.clock->drift_ppm},
             {"uncertainty_ns", row.clock->uncertainty_ns},
             {"jumps", row.clock->jumps},
             {"moved", row.clock->moved}};
  }
  Json json{
      {"device_id", &row - summary.devices.data()},
      {"name", text_json(row.device.name)},
      {"backend", row.backend.name},
      {"platform", text_json(row.device.platform)},
      {"driver", text_json(row.device.driver)},
      {"compute_units", row.device.compute_units != 0 ? Json(row.device.compute_units) : Json()},
      {"busy_ns", or_null(row.busy_ns)},
      {"idle", idle_json(row)},
      {"clock", clock}};
  add_device_times(json, row.times);
  return json;
}

Json row_json(const TraceSummary& summary, const Row& row) {
  const EventTotals& totals = row.totals;
  const model::Kind kind = totals.site.kind;
  if (kind == model::Kind::counter || kind == model::Kind::instant) {
    return moment_json(row);
  }
  Json json{{"name", text_json(row.name)}};
  json["backend"] = row.backend.name;
  if (kind == model::Kind::kernel || kind == model::Kind::transfer) {
    json["device"] =
        row.device_id ? text_json(summary.devices[*row.device_id].device.name) : Json();
    json["device_id"] = or_null(row.device_id);
  }
  if (summary.grouping != analyze::Grouping::none && !row.group.empty()) {
    json["group"] = text_json(row.group);
  }
  add_times(json, totals);
  if (summary.grouping == analyze::Grouping::site && kind != model::Kind::call) {
    json["estimated"] = (totals.site.flags & EventTotals::estimated) != 0;
  }
  if (kind == model::Kind::call) {
    json["allocated_bytes"] = totals.bytes != 0 ? Json(totals.bytes) : Json();
  }
  if (kind == model::Kind::kernel || kind == model::Kind::build) {
    json["source_hash"] =
        row.program ? Json(fmt::format("{:016x}", row.program->source_hash)) : Json();
    json["options"] = row.program ? text_json(row.program->options) : Json();
  }
  if (kind == model::Kind::kernel) {
    add_kernel_details(json, summary, row);
  } else if (kind == model::Kind::transfer) {
    json["direction"] = totals.site.direction != model::Direction::none
                            ? Json(model::to_string(totals.site.direction))
                            : Json();
    json["bytes"] = totals.bytes != 0 ? Json(totals.bytes) : Json();
    json["bytes_per_second"] = or_null(row.bytes_per_second());
  }
  return json;
}

Json zone_json(const TraceSummary& summary, const analyze::ZoneRow& zone) {
  Json json{{"name", text_json(zone.name)},
            {"path", text_json(summary.path_of(zone))},
            {"depth", zone.depth}};
  add_times(json, zone.totals);
  json["self_ns"] = or_null(zone.self_ns);
  json["device_ns"] = or_null(zone.device_time());
  json["self_device_ns"] = or_null(zone.self_device_time());
  json["launches"] = zone.launches;
  json["operator"] = zone.is_operator;
  add_throughput(json, zone.throughput);
  return json;
}

Json overview_json(const TraceSummary& summary) {
  const analyze::Launches& launches = summary.launches;
  return {{"schema", 1},
          {"complete", summary.complete},
          {"partial", summary.partial},
          {"launches",
           {{"seen", launches.seen()},
            {"timed", launches.timed},
            {"unfinished", launches.unfinished},
            {"failed", launches.failed},
            {"suspect", launches.suspect},
            {"dropped", launches.dropped}}},
          {"time", split_json(summary.split)},
          {"cost_ns", or_null(summary.cost_ns)},
          {"findings", findings_json(summary)},
          {"warnings", list_of(summary.warnings,
                               [](const model::Notice& warning) {
                                 return Json{{"code", text_json(warning.code)},
                                             {"message", text_json(warning.message)}};
                               })},
          {"devices",
           list_of(summary.devices,
                   [&](const analyze::DeviceRow& row) { return device_json(summary, row); })},
          {"runs", list_of(summary.runs, run_json)}};
}

}  // namespace

void add_times(Json& json, const EventTotals& totals) {
  const analyze::Distribution& time = totals.duration;
  json["count"] = totals.count();
  json["timed"] = time.count;
  json["total_ns"] = or_null(time.total());
  json["min_ns"] = or_null(time.min());
  json["median_ns"] = or_null(time.median());
  json["mean_ns"] = or_null(time.mean());
  json["p99_ns"] = or_null(time.percentile(0.99));
  json["max_ns"] = or_null(time.max());
  json["stddev_ns"] = or_null(time.stddev());
  json["unfinished"] = totals.unfinished;
  json["failed"] = totals.failed + totals.refused;
  json["suspect"] = totals.suspect;
}

std::string summary_json(const TraceSummary& summary) {
  Json json = overview_json(summary);
  json["kernels_left_out"] = summary.kernels_left_out;
  json["host_during_idle"] = host_during_idle_json(summary);
  for (const auto& [key, rows] : {std::pair("kernels", &summary.kernels),
                                  {"transfers", &summary.transfers},
                                  {"builds", &summary.builds},
                                  {"waits", &summary.waits},
                                  {"calls", &summary.calls},
                                  {"counters", &summary.counters},
                                  {"instants", &summary.instants}}) {
    json[key] = list_of(*rows, [&](const Row& row) { return row_json(summary, row); });
  }
  json["ranges"] = list_of(summary.zones,
                           [&](const analyze::ZoneRow& zone) { return zone_json(summary, zone); });
  add_figures(json, summary);
  return to_text(json);
}

}  // namespace kernlap::report
