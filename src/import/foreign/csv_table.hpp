// Reads a CSV file line by line, and finds its cells by the names in its header.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "import/read_ahead.hpp"

namespace kernlap::imports {

/// A row is one line, so that a stray quote costs only its own row. Cells are separated by
/// whichever of comma, semicolon and tab the header uses.
class CsvTable {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

  /// The header is the first line that holds `header_word`, which must be in lower case.
  CsvTable(InputFile& file, const OnBytesRead& on_bytes_read, std::string_view header_word);

  /// Goes on to the next row that is not empty. Returns false at the end. Throws Error.
  bool next_row();
  /// Whether the row has as many cells as the header, and closes its quotes.
  [[nodiscard]] bool is_row_whole() const { return is_row_whole_; }
  [[nodiscard]] std::size_t cell_count() const { return cells_.size(); }
  [[nodiscard]] bool row_lacks_line_end() const { return lacks_line_end_; }
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }

  // Columns are named in lower case.
  [[nodiscard]] bool has(std::string_view column) const { return columns_.contains(column); }
  /// Empty if the table lacks the column.
  std::string_view operator[](std::string_view column) const;

 private:
  bool next_line();
  bool split_line();

  ReadAhead input_;
  std::string text_;
  std::size_t place_ = 0;
  std::string_view line_;
  std::uint64_t line_number_ = 0;
  char separator_ = ',';
  std::vector<std::string> header_;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::vector<std::string> cells_;
  bool is_row_whole_ = false;
  bool lacks_line_end_ = false;
};

}  // namespace kernlap::imports
