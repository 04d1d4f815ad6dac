// An SQLite database that is being written.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/text/output.hpp"

namespace kernlap::exports {

/// NULL is the monostate.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string>;

template <class Number>
SqlValue sql_integer(Number number) {
  return static_cast<std::int64_t>(number);
}
template <class Number>
SqlValue sql_integer(const std::optional<Number>& number) {
  return number ? sql_integer(*number) : SqlValue();
}
inline SqlValue sql_real(std::optional<double> number) {
  return number ? SqlValue(*number) : SqlValue();
}
/// Empty text is NULL.
inline SqlValue sql_text(const std::string& text) {
  return text.empty() ? SqlValue() : SqlValue(text);
}

/// Every failure throws an Error that names the file.
class Database {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  /// Opens the output's draft, and begins the one transaction.
  explicit Database(base::Output& output);

  void execute(const std::string& sql) const;
  /// Makes a table, and returns the statement that adds a row to it. `columns` are separated by
  /// commas, and hold no others.
  [[nodiscard]] Statement create_table(const std::string& name, const std::string& columns) const;
  void insert(const Statement& statement, const std::vector<SqlValue>& values) const;
  /// Runs a statement whose values the caller has bound.
  void step(const Statement& statement) const;
  /// Commits. The file closes once the statements are gone too.
  void finish();

 private:
  void check(int code) const;

  base::Output& output_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close_v2};
};

}  // namespace kernlap::exports
