// Reads the tables of an SQLite file that someone else wrote, and never changes it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/input_file.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace kernlap::imports {

/// Its cells are named as the columns that were asked for. A column that the table lacks is null.
class Row {
 public:
  Row(sqlite3_stmt* statement, const std::vector<std::string_view>& columns)
      : statement_(statement), columns_(columns) {}

  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view column) const;
  /// 0 for null.
  std::int64_t operator[](std::string_view column) const { return integer(column).value_or(0); }
  /// Valid until the next row.
  [[nodiscard]] std::string_view text(std::string_view column) const;

 private:
  [[nodiscard]] int index_of(std::string_view column) const;

  sqlite3_stmt* statement_;
  const std::vector<std::string_view>& columns_;
};

/// Only plain tables are read, and each from front to back, so no view, trigger or join of the
/// file's can run, or take for ever.
class Database {
 public:
  /// Throws Error.
  explicit Database(InputFile& file);

  [[nodiscard]] const std::set<std::string, std::less<>>& tables() const { return tables_; }
  /// Does nothing if the table is absent, and stops where it is damaged.
  void for_rows(std::string_view table, const std::vector<std::string_view>& columns,
                const std::function<void(const Row&)>& visit);
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }

 private:
  void open_in_memory(InputFile& file);
  /// Returns whether the statement ran to its end.
  bool run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& visit);

  std::string image_;  ///< the whole file, if it is packed or a pipe
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::set<std::string, std::less<>> tables_;
  bool is_damaged_ = false;
};

}  // namespace kernlap::imports
