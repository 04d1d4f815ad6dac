#include "import/database/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

#include "base/text/paths.hpp"
#include "import/foreign/text.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// With `immutable`, SQLite takes no lock and makes no file beside the database.
std::string read_only_address(const std::string& path) {
  std::string address = "file:";
  for (const char letter : path) {
    address += fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  }
  return address + "?immutable=1";
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string_view text_of_cell(sqlite3_stmt* statement, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return text != nullptr ? std::string_view(text, sqlite3_column_bytes(statement, column)) : "";
}

}  // namespace

int Row::index_of(std::string_view column) const {
  return static_cast<int>(std::ranges::find(columns_, column) - columns_.begin());
}

std::optional<std::int64_t> Row::integer(std::string_view column) const {
  const int index = index_of(column);
  if (sqlite3_column_type(statement_, index) == SQLITE_NULL) {
    return std::nullopt;
  }
  return sqlite3_column_int64(statement_, index);
}

std::string_view Row::text(std::string_view column) const {
  return text_of_cell(statement_, index_of(column));
}

Database::Database(InputFile& file) : connection_(nullptr, sqlite3_close) {
  std::error_code error;
  const bool is_on_disk =
      !file.is_compressed() && std::filesystem::is_regular_file(base::path_of(file.path()), error);
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(is_on_disk ? read_only_address(file.path()).c_str() : ":memory:", &connection,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (result != SQLITE_OK) {
    throw Error(fmt::format("cannot open the database: {}", sqlite3_errstr(result)));
  }
  if (!is_on_disk) {
    open_in_memory(file);
  }
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  const auto add_table = [&](sqlite3_stmt* row) { tables_.emplace(text_of_cell(row, 0)); };
  const std::string list_tables =
      "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage != 0";
  if (!run(list_tables, add_table)) {
    // SQLite refuses a file that is shorter than its header says, unless it may mend the schema.
    // Nothing is written all the same, as the connection cannot write.
    const std::string cause = sqlite3_errmsg(connection);
    is_damaged_ = true;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    run(list_tables, add_table);
    if (tables_.empty()) {
      throw Error("the database is cut or damaged beyond reading: " + cause);
    }
  }
  // SQLite fills a cut last page with zeros, and says nothing.
  const std::uintmax_t bytes =
      is_on_disk ? std::filesystem::file_size(base::path_of(file.path()), error) : image_.size();
  run("PRAGMA page_size", [&](sqlite3_stmt* row) {
    const auto page_bytes = static_cast<std::uintmax_t>(sqlite3_column_int64(row, 0));
    is_damaged_ = is_damaged_ || (!error && page_bytes != 0 && bytes % page_bytes != 0);
  });
}

void Database::open_in_memory(InputFile& file) {
  image_ = file.read_rest();
  // These two bytes may ask for a write-ahead log, which a database in memory cannot have.
  constexpr std::size_t journal_versions_at = 18;
  if (image_.size() > journal_versions_at + 1) {
    image_.replace(journal_versions_at, 2, "\1\1");
  }
  sqlite3_deserialize(connection_.get(), "main", reinterpret_cast<unsigned char*>(image_.data()),
                      std::ssize(image_), std::ssize(image_), SQLITE_DESERIALIZE_READONLY);
}

bool Database::run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& visit) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
    return false;
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  int result = sqlite3_step(prepared);
  for (; result == SQLITE_ROW; result = sqlite3_step(prepared)) {
    visit(prepared);
  }
  return result == SQLITE_DONE;
}

void Database::for_rows(std::string_view table, const std::vector<std::string_view>& columns,
                        const std::function<void(const Row&)>& visit) {
  if (!tables_.contains(table)) {
    return;
  }
  // Columns come and go between the versions of a schema.
  std::set<std::string> present;
  run(fmt::format("PRAGMA table_info({})", quoted_name(table)),
      [&](sqlite3_stmt* row) { present.insert(in_lower_case(text_of_cell(row, 1))); });
  std::string cells;
  for (const std::string_view column : columns) {
    cells += cells.empty() ? "" : ", ";
    cells += present.contains(in_lower_case(column)) ? quoted_name(column) : "NULL";
  }
  if (!run(fmt::format("SELECT {} FROM {}", cells, quoted_name(table)),
           [&](sqlite3_stmt* row) { visit(Row(row, columns)); })) {
    is_damaged_ = true;
  }
}

}  // namespace kernlap::imports
