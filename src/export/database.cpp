#include "export/database.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"

namespace kernlap::exports {

Database::Database(base::Output& output) : output_(output) {
  if (output.draft_path().empty()) {
    throw Error(fmt::format("{}: a database needs a regular file", output.path()));
  }
  // "./" keeps a name that starts with "file:" from being read as a URI.
  const std::string& draft = output.draft_path();
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2((draft.starts_with("file:") ? "./" + draft : draft).c_str(),
                                   &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(code);
  // The file is a draft until it is whole, so it needs no journal.
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1; BEGIN");
}

void Database::check(int code) const {
  if (code != SQLITE_OK && code != SQLITE_DONE) {
    throw Error(fmt::format("{}: cannot write: {}", output_.path(), sqlite3_errmsg(handle_.get())));
  }
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Statement Database::create_table(const std::string& name,
                                           const std::string& columns) const {
  execute(fmt::format("CREATE TABLE {} ({})", name, columns));
  std::string sql = fmt::format("INSERT OR IGNORE INTO {} VALUES (?", name);
  for (auto commas = std::ranges::count(columns, ','); commas > 0; --commas) {
    sql += ",?";
  }
  sql += ')';
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

void Database::insert(const Statement& statement, const std::vector<SqlValue>& values) const {
  int column = 0;
  for (const SqlValue& value : values) {
    ++column;
    if (const auto* raw = std::get_if<std::string>(&value)) {
      const std::string text = base::valid_utf8(*raw);
      check(sqlite3_bind_text64(statement.get(), column, text.data(), text.size(), SQLITE_TRANSIENT,
                                SQLITE_UTF8));
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(statement.get(), column, *integer));
    } else if (const auto* real = std::get_if<double>(&value)) {
      check(sqlite3_bind_double(statement.get(), column, *real));
    } else {
      check(sqlite3_bind_null(statement.get(), column));
    }
  }
  step(statement);
}

void Database::step(const Statement& statement) const {
  check(sqlite3_step(statement.get()));
  sqlite3_reset(statement.get());
}

void Database::finish() {
  execute("COMMIT");
  handle_.reset();
}

}  // namespace kernlap::exports
