// Writes the events into an SQLite database. docs/exports.md documents the schema.
#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>
#include <unordered_map>

#include "base/text/escaping.hpp"
#include "export/event_columns.hpp"
#include "export/exporter.hpp"
#include "kernlap/error.hpp"

namespace kernlap::exports {
namespace {

std::string schema() {
  std::string sites;
  for (const Column& column : site_columns) {
    sites += fmt::format(", \"{}\" {}", column.name, column.is_text ? "TEXT" : "INTEGER");
  }
  std::string times;
  for (const char* column : time_columns) {
    times += fmt::format(", {} INTEGER", column);
  }
  // The file is a draft until it is whole, so it needs no journal.
  return fmt::format(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1; BEGIN;"
      "CREATE TABLE runs (run_id INTEGER PRIMARY KEY, file TEXT, command TEXT, host TEXT, rank "
      "INTEGER,"
      " start_ns INTEGER, end_ns INTEGER, exit_status INTEGER, complete INTEGER, dropped_launches "
      "INTEGER);"
      "CREATE TABLE devices (device_id INTEGER PRIMARY KEY, name TEXT, backend TEXT, platform "
      "TEXT, driver TEXT);"
      "CREATE TABLE warnings (run_id INTEGER REFERENCES runs, code TEXT, message TEXT);"
      "CREATE TABLE sites (site_id INTEGER PRIMARY KEY, run_id INTEGER REFERENCES runs{});"
      "CREATE TABLE times (site_id INTEGER REFERENCES sites{}, value REAL, status TEXT);"
      "CREATE VIEW events AS SELECT * FROM sites JOIN times USING (site_id);",
      sites, times);
}

Cell cell_of(const std::optional<std::int64_t>& number) {
  return number ? Cell(*number) : Cell();
}

class SqliteExporter final : public Exporter {
 public:
  explicit SqliteExporter(base::Output& output) : output_(output) {
    if (output.draft_path().empty()) {
      throw Error(fmt::format("{}: a database needs a regular file", output.path()));
    }
    // "./" keeps a name that starts with "file:" from being read as a URI.
    const std::string& draft = output.draft_path();
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2((draft.starts_with("file:") ? "./" + draft : draft).c_str(),
                                     &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    check(code);
    check(sqlite3_exec(opened, schema().c_str(), nullptr, nullptr, nullptr));
    add_site_ = prepare("sites", site_columns.size() + 2);
    add_times_ = prepare("times", time_columns.size() + 3);
  }

  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {
    ++run_id_;
    site_ids_.clear();
  }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    if (constexpr std::size_t remembered_sites = 100'000; site_ids_.size() > remembered_sites) {
      site_ids_.clear();
    }
    std::vector<std::int64_t> ids;
    for (const model::Site& site : batch.sites) {
      if (!is_exported(site)) {
        ids.push_back(0);  // no event will ask for it
        continue;
      }
      const auto [place, is_new] = site_ids_.try_emplace(as_exported(site), next_site_id_);
      ids.push_back(place->second);
      if (is_new) {
        std::vector<Cell> cells{next_site_id_++, run_id_};
        std::ranges::move(describer_.describe(catalog, site), std::back_inserter(cells));
        insert(add_site_, cells);
      }
    }
    sqlite3_stmt* statement = add_times_.get();
    for_each_event(
        batch, [&](std::uint32_t site, model::Status status, const TimeCells& times, double value) {
          int column = 0;
          sqlite3_bind_int64(statement, ++column, ids[site]);
          for (const std::int64_t time : times) {
            if (time != model::missing) {
              sqlite3_bind_int64(statement, ++column, time);
            } else {
              sqlite3_bind_null(statement, ++column);
            }
          }
          if (has_value(batch.sites[site]) && std::isfinite(value)) {
            sqlite3_bind_double(statement, ++column, value);
          } else {
            sqlite3_bind_null(statement, ++column);
          }
          const std::string_view word = model::to_string(status);
          sqlite3_bind_text(statement, ++column, word.data(), static_cast<int>(word.size()),
                            SQLITE_STATIC);
          step(statement);
        });
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    const model::Run& run = catalog.runs[1];
    std::string command;
    for (const std::string& word : run.command) {
      command.append(command.empty() ? "" : " ").append(word);
    }
    insert(prepare("runs", 10),
           {run_id_, facts.path, command, run.host, cell_of(run.rank), facts.start_ns,
            cell_of(facts.end_ns), cell_of(facts.progress.exit_status),
            std::int64_t{facts.complete ? 1 : 0},
            static_cast<std::int64_t>(facts.progress.dropped_kernels)});
    for (model::Id id = 1; id < catalog.devices.end_id(); ++id) {
      const model::Device& device = catalog.devices[id];
      insert(prepare("devices", 5),
             {std::int64_t{*describer_.device_id(catalog, id)}, device.name,
              catalog.backends[device.backend].name, device.platform, device.driver});
    }
    for (const model::Notice& notice : facts.progress.notices) {
      insert(prepare("warnings", 3), {run_id_, notice.code, notice.message});
    }
    describer_.end_run(catalog);
  }

  void finish() override {
    check(sqlite3_exec(database_.get(), "COMMIT", nullptr, nullptr, nullptr));
    add_site_.reset();
    add_times_.reset();
    database_.reset();
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void check(int code) const {
    if (code != SQLITE_OK && code != SQLITE_DONE) {
      throw Error(
          fmt::format("{}: cannot write: {}", output_.path(), sqlite3_errmsg(database_.get())));
    }
  }

  Statement prepare(const char* table, std::size_t columns) const {
    std::string text = fmt::format("INSERT OR IGNORE INTO {} VALUES (?", table);
    for (std::size_t column = 1; column < columns; ++column) {
      text += ",?";
    }
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_.get(), (text + ')').c_str(), -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  void step(sqlite3_stmt* statement) const {
    check(sqlite3_step(statement));
    sqlite3_reset(statement);
  }

  void insert(const Statement& statement, const std::vector<Cell>& cells) const {
    int column = 0;
    for (const Cell& cell : cells) {
      if (const auto* raw = std::get_if<std::string>(&cell)) {
        const std::string text = base::valid_utf8(*raw);
        check(sqlite3_bind_text64(statement.get(), ++column, text.data(), text.size(),
                                  SQLITE_TRANSIENT, SQLITE_UTF8));
      } else if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        sqlite3_bind_int64(statement.get(), ++column, *number);
      } else {
        sqlite3_bind_null(statement.get(), ++column);
      }
    }
    step(statement.get());
  }

  base::Output& output_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
  Statement add_site_{nullptr, sqlite3_finalize};
  Statement add_times_{nullptr, sqlite3_finalize};
  SiteDescriber describer_;
  std::unordered_map<model::Site, std::int64_t, model::SiteHash> site_ids_;
  std::int64_t next_site_id_ = 0;
  std::int64_t run_id_ = -1;
};

}  // namespace

std::unique_ptr<Exporter> sqlite_exporter(base::Output& output) {
  return std::make_unique<SqliteExporter>(output);
}

}  // namespace kernlap::exports
