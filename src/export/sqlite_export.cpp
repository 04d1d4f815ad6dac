// Writes the events into an SQLite database. docs/exports.md documents the schema.
#include <fmt/core.h>

#include <cmath>
#include <span>
#include <unordered_map>

#include "analyze/summary_builder.hpp"
#include "export/database.hpp"
#include "export/event_columns.hpp"
#include "export/exporter.hpp"
#include "export/sqlite_summary.hpp"

namespace kernlap::exports {
namespace {

std::string columns_of_sites() {
  std::string columns = "site_id INTEGER PRIMARY KEY, run_id INTEGER REFERENCES runs";
  for (const Column& column : site_columns) {
    columns += fmt::format(", \"{}\" {}", column.name, column.is_text ? "TEXT" : "INTEGER");
  }
  return columns + ", stack_id INTEGER REFERENCES stacks";
}

std::string columns_of_times() {
  std::string columns = "site_id INTEGER REFERENCES sites";
  for (const char* column : time_columns) {
    columns += fmt::format(", {} INTEGER", column);
  }
  return columns + ", value REAL, status TEXT";
}

std::string events_view() {
  std::string columns = "site_id, run_id";
  for (const Column& column : std::span(site_columns).first(leading_site_columns)) {
    columns += fmt::format(", \"{}\"", column.name);
  }
  for (const char* column : time_columns) {
    columns += fmt::format(", {}", column);
  }
  columns += ", value, status";
  for (const Column& column : std::span(site_columns).subspan(leading_site_columns)) {
    columns += fmt::format(", \"{}\"", column.name);
  }
  return fmt::format(
      "CREATE VIEW events AS SELECT {}, stack_id FROM sites JOIN times USING (site_id)", columns);
}

/// The statements that add a row to each table of events.
struct EventTables {
  explicit EventTables(const Database& database)
      : runs(database.create_table(
            "runs",
            "run_id INTEGER PRIMARY KEY, file TEXT, command TEXT, host TEXT, rank INTEGER, "
            "start_ns INTEGER, end_ns INTEGER, exit_status INTEGER, complete INTEGER, "
            "dropped_launches INTEGER")),
        warnings(database.create_table("warnings",
                                       "run_id INTEGER REFERENCES runs, code TEXT, message TEXT")),
        sites(database.create_table("sites", columns_of_sites())),
        times(database.create_table("times", columns_of_times())),
        stacks(database.create_table(
            "stacks",
            fmt::format("stack_id INTEGER PRIMARY KEY, caller_id INTEGER, {}, library INTEGER",
                        place_columns))),
        host_samples(database.create_table(
            "host_samples",
            fmt::format(
                "run_id INTEGER REFERENCES runs, pid INTEGER, tid INTEGER, start_ns INTEGER, "
                "end_ns INTEGER, blocked INTEGER, blocked_in TEXT, "
                "stack_id INTEGER REFERENCES stacks, {}",
                place_columns))) {
    database.execute(events_view());
  }

  Database::Statement runs;
  Database::Statement warnings;
  Database::Statement sites;
  Database::Statement times;
  Database::Statement stacks;
  Database::Statement host_samples;
};

class SqliteExporter final : public Exporter {
 public:
  explicit SqliteExporter(base::Output& output)
      : database_(output), tables_(std::in_place, database_) {}

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }

  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override {
    ++run_id_;
    site_ids_.clear();
    summary_.begin_run(catalog, facts);
  }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    summary_.on_batch(catalog, batch);
    if (constexpr std::size_t remembered_sites = 100'000; site_ids_.size() > remembered_sites) {
      site_ids_.clear();
    }
    std::vector<std::int64_t> ids;
    ids.reserve(batch.sites.size());
    for (const model::Site& site : batch.sites) {
      ids.push_back(is_exported(site) ? site_id_of(catalog, site) : 0);
    }
    for_each_event(
        batch, [&](std::uint32_t site, model::Status status, const TimeCells& times, double value) {
          add_times(ids[site], times, has_value(batch.sites[site]) ? value : NAN, status);
        });
    for (const model::Span& span : batch.spans) {
      if (const model::Site& site = batch.sites[span.site];
          site.kind == model::Kind::host_sample && span.status == model::Status::timed) {
        add_host_sample(catalog, site, span);
      }
    }
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    summary_.end_run(catalog, facts);
    const model::Run& run = catalog.runs[1];
    std::string command;
    for (const std::string& word : run.command) {
      command.append(command.empty() ? "" : " ").append(word);
    }
    database_.insert(tables_->runs,
                     {run_id_, facts.path, command, run.host, sql_integer(run.rank), facts.start_ns,
                      sql_integer(facts.end_ns), sql_integer(facts.progress.exit_status),
                      sql_integer(facts.complete), sql_integer(facts.progress.dropped_kernels)});
    for (const model::Notice& notice : facts.progress.notices) {
      database_.insert(tables_->warnings, {run_id_, notice.code, notice.message});
    }
    add_stacks(catalog);
    describer_.end_run(catalog);
  }

  void finish() override {
    write_summary_tables(database_, summary_.finish());
    tables_.reset();
    database_.finish();
  }

 private:
  [[nodiscard]] SqlValue stack_id_of(model::Id stack) const {
    return stack != 0 ? SqlValue(earlier_stacks_ + stack) : SqlValue();
  }

  std::int64_t site_id_of(const model::Catalog& catalog, const model::Site& site) {
    const auto [entry, is_new] = site_ids_.try_emplace(as_exported(site), next_site_id_);
    if (is_new) {
      std::vector<SqlValue> values{next_site_id_++, run_id_};
      for (const Cell& cell : describer_.describe(catalog, site)) {
        values.push_back(std::visit([](const auto& value) { return SqlValue(value); }, cell));
      }
      values.push_back(stack_id_of(site.stack));
      database_.insert(tables_->sites, values);
    }
    return entry->second;
  }

  /// This runs for each event, so it binds its values directly.
  void add_times(std::int64_t site_id, const TimeCells& times, double value, model::Status status) {
    sqlite3_stmt* statement = tables_->times.get();
    int column = 0;
    sqlite3_bind_int64(statement, ++column, site_id);
    for (const std::int64_t time : times) {
      if (time != model::missing) {
        sqlite3_bind_int64(statement, ++column, time);
      } else {
        sqlite3_bind_null(statement, ++column);
      }
    }
    if (std::isfinite(value)) {
      sqlite3_bind_double(statement, ++column, value);
    } else {
      sqlite3_bind_null(statement, ++column);
    }
    const std::string_view word = model::to_string(status);
    sqlite3_bind_text(statement, ++column, word.data(), static_cast<int>(word.size()),
                      SQLITE_STATIC);
    database_.step(tables_->times);
  }

  void add_host_sample(const model::Catalog& catalog, const model::Site& site,
                       const model::Span& sample) {
    const model::Thread& thread = catalog.threads[site.thread];
    const bool is_blocked = (site.flags & model::Site::blocked) != 0;
    std::vector<SqlValue> values{run_id_,
                                 catalog.processes[thread.process].pid,
                                 thread.tid,
                                 sample.begin_ns,
                                 sample.end_ns,
                                 sql_integer(is_blocked),
                                 is_blocked ? sql_text(catalog.names[site.name]) : SqlValue(),
                                 stack_id_of(site.stack)};
    append_place(values, analyze::place_of(catalog, analyze::call_site_frame(catalog, site.stack)));
    database_.insert(tables_->host_samples, values);
  }

  void add_stacks(const model::Catalog& catalog) {
    for (model::Id id = 1; id < catalog.stacks.end_id(); ++id) {
      const analyze::Place place = analyze::place_of(catalog, catalog.stacks[id].frame);
      std::vector<SqlValue> values{stack_id_of(id), stack_id_of(catalog.stacks[id].caller)};
      append_place(values, place);
      values.push_back(sql_integer(place.is_library));
      database_.insert(tables_->stacks, values);
    }
    earlier_stacks_ += catalog.stacks.end_id() - 1;
  }

  Database database_;
  std::optional<EventTables> tables_;  ///< until the last row has been added
  analyze::SummaryBuilder summary_;
  SiteDescriber describer_;
  std::unordered_map<model::Site, std::int64_t, model::SiteHash> site_ids_;
  std::int64_t next_site_id_ = 0;
  std::int64_t earlier_stacks_ = 0;
  std::int64_t run_id_ = -1;
};

}  // namespace

std::unique_ptr<Exporter> sqlite_exporter(base::Output& output) {
  return std::make_unique<SqliteExporter>(output);
}

}  // namespace kernlap::exports
