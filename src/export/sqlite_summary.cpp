#include "export/sqlite_summary.hpp"

#include <fmt/core.h>

namespace kernlap::exports {
namespace {

using analyze::TraceSummary;

constexpr const char* statistics_columns =
    "count INTEGER, total_ns INTEGER, min_ns INTEGER, median_ns INTEGER, mean_ns REAL, "
    "p99_ns INTEGER, max_ns INTEGER, stddev_ns REAL";

std::vector<SqlValue> name_and_statistics(const std::string& name,
                                          const analyze::EventTotals& totals) {
  const analyze::Distribution& time = totals.duration;
  return {name,
          sql_integer(totals.count()),
          sql_integer(time.total()),
          sql_integer(time.min()),
          sql_integer(time.median()),
          sql_real(time.mean()),
          sql_integer(time.percentile(0.99)),
          sql_integer(time.max()),
          sql_real(time.stddev())};
}

void write_devices(const Database& database, const TraceSummary& summary) {
  using analyze::DeviceTimes;
  const auto devices = database.create_table(
      "devices",
      "device_id INTEGER PRIMARY KEY, name TEXT, backend TEXT, platform TEXT, driver TEXT, "
      "busy_ns INTEGER, active_ns INTEGER, compute_ns INTEGER, communication_ns INTEGER, "
      "exposed_communication_ns INTEGER");
  const auto idle =
      database.create_table("idle", "device_id INTEGER REFERENCES devices, cause TEXT, ns INTEGER");
  for (std::size_t id = 0; id < summary.devices.size(); ++id) {
    const analyze::DeviceRow& row = summary.devices[id];
    std::vector<SqlValue> values{sql_integer(id),     row.device.name,   row.backend.name,
                                 row.device.platform, row.device.driver, sql_integer(row.busy_ns)};
    for (const auto part :
         {&DeviceTimes::active_ns, &DeviceTimes::compute_ns, &DeviceTimes::communication_ns,
          &DeviceTimes::exposed_communication_ns}) {
      values.push_back(row.times ? sql_integer((*row.times).*part) : SqlValue());
    }
    database.insert(devices, values);
    for (std::size_t cause = 0; row.fitted_idle && cause < row.fitted_idle->values.size();
         ++cause) {
      database.insert(idle, {sql_integer(id), std::string(analyze::idle_cause_names.at(cause)),
                             row.fitted_idle->values.at(cause)});
    }
  }
}

void write_call_sites(const Database& database, const TraceSummary& summary) {
  const auto table = database.create_table(
      "call_sites",
      fmt::format("kind TEXT, kernel TEXT, count INTEGER, total_ns INTEGER, estimated INTEGER, {}, "
                  "stack TEXT",
                  place_columns));
  for (const analyze::CallSite& site : summary.call_sites) {
    std::vector<SqlValue> values{std::string(model::to_string(site.kind)), site.name,
                                 sql_integer(site.count), sql_integer(site.total_ns),
                                 sql_integer(site.is_estimated)};
    append_place(values, site.place);
    values.emplace_back(analyze::describe(site.stack));
    database.insert(table, values);
  }
}

void write_causes(const Database& database, const TraceSummary& summary) {
  const auto functions = database.create_table(
      "host_during_idle", fmt::format("{}, idle_ns INTEGER, line_idle_ns INTEGER", place_columns));
  for (const analyze::HostIdleRow& row : summary.causes.host_during_idle) {
    std::vector<SqlValue> values;
    append_place(values, row.place);
    values.emplace_back(row.idle_ns);
    values.push_back(row.place.line != 0 ? SqlValue(row.line_ns) : SqlValue());
    database.insert(functions, values);
  }
  const auto findings = database.create_table(
      "findings",
      fmt::format(
          "code TEXT, evidence TEXT, advice TEXT, gain_ns INTEGER, expected_gain_ns INTEGER, {}",
          place_columns));
  for (const analyze::Finding& finding : summary.findings) {
    std::vector<SqlValue> values{finding.code, finding.evidence, finding.advice, finding.gain_ns,
                                 sql_integer(finding.expected_gain_ns)};
    append_place(values, finding.place.value_or(analyze::Place()));
    database.insert(findings, values);
  }
}

void write_calls_and_memory(const Database& database, const TraceSummary& summary) {
  const auto calls = database.create_table(
      "calls", fmt::format("name TEXT, {}, allocated_bytes INTEGER", statistics_columns));
  for (const analyze::Row& row : summary.calls) {
    std::vector<SqlValue> values = name_and_statistics(row.name, row.totals);
    values.push_back(row.totals.bytes != 0 ? sql_integer(row.totals.bytes) : SqlValue());
    database.insert(calls, values);
  }
  const auto memory = database.create_table(
      "memory",
      "device_id INTEGER REFERENCES devices, peak_bytes INTEGER, peak_at_ns INTEGER, "
      "final_bytes INTEGER, allocations INTEGER, allocated_bytes INTEGER, releases INTEGER");
  for (const auto& [device_id, totals, run] : summary.memory) {
    database.insert(memory, {sql_integer(device_id), totals.peak_bytes, totals.peak_ns,
                             totals.held_bytes, sql_integer(totals.allocations),
                             totals.allocated_bytes, sql_integer(totals.releases)});
  }
}

void write_operators_and_steps(const Database& database, const TraceSummary& summary) {
  const auto operators = database.create_table(
      "operators", fmt::format("name TEXT, {}, launches INTEGER, device_ns INTEGER, self_device_ns "
                               "INTEGER, flops_per_second REAL, bytes_per_second REAL",
                               statistics_columns));
  for (const analyze::OperatorRow& row : summary.operators) {
    std::vector<SqlValue> values = name_and_statistics(row.name, row.totals);
    values.insert(values.end(), {sql_integer(row.launches), row.device_ns, row.self_device_ns,
                                 sql_real(row.throughput.flops_per_second()),
                                 sql_real(row.throughput.bytes_per_second())});
    database.insert(operators, values);
  }
  const auto steps = database.create_table(
      "steps",
      fmt::format("name TEXT, {}, launches INTEGER, device_ns INTEGER", statistics_columns));
  if (summary.steps) {
    std::vector<SqlValue> values = name_and_statistics(summary.steps->name, summary.steps->totals);
    values.insert(values.end(), {sql_integer(summary.steps->launches), summary.steps->device_ns});
    database.insert(steps, values);
  }
}

}  // namespace

void append_place(std::vector<SqlValue>& values, const analyze::Place& place) {
  values.insert(values.end(),
                {sql_text(place.function), sql_text(place.file),
                 place.line != 0 ? sql_integer(place.line) : SqlValue(), sql_text(place.module)});
}

void write_summary_tables(const Database& database, const TraceSummary& summary) {
  write_devices(database, summary);
  write_call_sites(database, summary);
  write_causes(database, summary);
  write_calls_and_memory(database, summary);
  write_operators_and_steps(database, summary);
}

}  // namespace kernlap::exports
