#include "report/table_limits.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text/units.hpp"

namespace kernlap::report {

std::string label_of_the_rest(std::size_t rows) {
  return fmt::format("… {} more (--top 0 shows all)", base::format_count(rows));
}

void add_table(Document& document, Table table, std::size_t rows_left_out) {
  if (rows_left_out != 0) {
    table.rows.push_back({label_of_the_rest(rows_left_out)});
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

void add_cut_table(Document& document, Table table, std::size_t limit) {
  const std::size_t all = table.rows.size();
  const std::size_t shown = rows_within(limit, all);
  table.rows.resize(shown);
  add_table(document, std::move(table), all - shown);
}

}  // namespace kernlap::report
