#include "import/foreign/csv_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "import/foreign/text.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// Moves a cell in quotes from the front of `rest` to `cell`. Returns false if they do not close.
bool take_quoted_cell(std::string_view& rest, std::string& cell) {
  while (rest.starts_with('"')) {
    const std::size_t closing = rest.find('"', 1);
    if (closing == std::string_view::npos) {
      return false;
    }
    cell += rest.substr(1, closing - 1);
    rest.remove_prefix(closing + 1);
    cell += rest.starts_with('"') ? "\"" : "";  // Two quotes stand for one.
  }
  return true;
}

}  // namespace

CsvTable::CsvTable(InputFile& file, const OnBytesRead& on_bytes_read, std::string_view header_word)
    : input_(file, on_bytes_read) {
  while (header_.empty() && next_line()) {
    if (has_part(in_lower_case(line_), header_word)) {
      line_ = without_byte_order_mark(line_);
      const std::size_t first_separator = line_.find_first_of(",;\t");
      separator_ = first_separator != std::string_view::npos ? line_[first_separator] : ',';
      split_line();
      header_ = cells_;
    }
  }
  for (std::size_t index = 0; index < header_.size(); ++index) {
    columns_.try_emplace(in_lower_case(trimmed(header_[index])), index);
  }
}

bool CsvTable::next_line() {
  const auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  std::size_t length = 0;
  for (;;) {
    const std::string_view rest = std::string_view(text_).substr(place_);
    length = std::find_if(rest.begin() + length, rest.end(), is_line_end) - rest.begin();
    if (length > max_line_bytes) {
      throw Error(fmt::format("line {} is over the limit of {} MiB", line_number_ + 1,
                              max_line_bytes >> 20));
    }
    // One byte more shows whether a line feed follows a carriage return.
    if (length + 1 < rest.size()) {
      break;
    }
    text_.erase(0, std::exchange(place_, 0));
    if (!input_.append_to(text_)) {
      break;
    }
  }
  const std::string_view rest = std::string_view(text_).substr(place_);
  line_ = rest.substr(0, length);
  lacks_line_end_ = length == rest.size();
  place_ += std::min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
  ++line_number_;
  return !rest.empty();
}

/// Returns false if a quote is out of place.
bool CsvTable::split_line() {
  cells_.clear();
  for (std::string_view rest = line_;;) {
    std::string& cell = cells_.emplace_back();
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    const bool is_quoted = rest.starts_with('"');
    if (!take_quoted_cell(rest, cell)) {
      return false;
    }
    const std::size_t end = rest.find(separator_);
    const std::string_view bare = trimmed(rest.substr(0, end));
    if (is_quoted && !bare.empty()) {
      return false;
    }
    cell += bare;
    if (end == std::string_view::npos) {
      return true;
    }
    rest.remove_prefix(end + 1);
  }
}

bool CsvTable::next_row() {
  const auto is_empty = [](const std::string& cell) { return cell.empty(); };
  while (next_line()) {
    const bool has_sound_quotes = split_line();
    // Files that were put end to end repeat their header.
    if (has_sound_quotes && (std::ranges::all_of(cells_, is_empty) || cells_ == header_)) {
      continue;
    }
    // Spreadsheets pad the header or the rows with empty cells.
    const std::vector<std::string>& longer = cells_.size() > header_.size() ? cells_ : header_;
    const auto shared = static_cast<std::ptrdiff_t>(std::min(cells_.size(), header_.size()));
    is_row_whole_ =
        has_sound_quotes && std::all_of(longer.begin() + shared, longer.end(), is_empty);
    return true;
  }
  return false;
}

std::string_view CsvTable::operator[](std::string_view column) const {
  const auto found = columns_.find(column);
  return found != columns_.end() && found->second < cells_.size()
             ? std::string_view(cells_[found->second])
             : std::string_view();
}

}  // namespace kernlap::imports
