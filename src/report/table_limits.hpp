// How many rows the tables of a summary may have, and how a table is cut to that.
#pragma once

#include <cstddef>
#include <string>

#include "report/document.hpp"

namespace kernlap::report {

/// The most rows of each sort of table; 0 is for all.
struct TableLimits {
  std::size_t kernels = 0;
  std::size_t transfers = 0;
  std::size_t operators = 0;
  std::size_t zones = 0;
  std::size_t others = 0;
};

/// How many of `rows` are shown under a limit.
constexpr std::size_t rows_within(std::size_t limit, std::size_t rows) {
  return limit != 0 && limit < rows ? limit : rows;
}

/// The first cell of the line that stands for the rows that are left out.
std::string label_of_the_rest(std::size_t rows);

/// Adds a table, unless it is empty, with a line for the `rows_left_out` if there are any.
void add_table(Document& document, Table table, std::size_t rows_left_out = 0);

/// Cuts a table to its first rows, and adds it likewise.
void add_cut_table(Document& document, Table table, std::size_t limit);

}  // namespace kernlap::report
