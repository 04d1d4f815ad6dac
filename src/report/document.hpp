// Headings, tables and paragraphs, written once and shown on a terminal, as Markdown or in a page.
// Text goes in as it is, and is made safe by whatever shows it.
//
// A block's `topic` says what it is about, such as "kernels". A page uses it to choose the block's
// tab, title and charts: see web/topics.js.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kernlap::report {

struct Heading {
  std::string text;
  std::string_view topic;
};

/// A part of the wall time.
struct TimePart {
  std::string_view key;  ///< as the JSON report names it
  std::string name;
  std::int64_t ns = 0;
};

struct Paragraph {
  std::string text;
  std::string label;  ///< such as "warning:"; the text hangs beside it
  bool is_alert = false;
  std::string_view topic;
  std::vector<TimePart> parts;  ///< those that the text lists, for a page to draw
};

/// Only `text` is printed. The rest lets a page sort, search and draw. cells.hpp makes the usual
/// ones.
struct Cell {
  Cell() = default;
  Cell(const char* shown) : text(shown) {}
  Cell(std::string shown, std::optional<double> number = {})
      : text(std::move(shown)), value(number) {}

  std::string text;
  std::optional<double> value;        ///< the figure that the text rounds
  std::optional<double> upper_value;  ///< where the text is an interval, which begins at `value`
  std::string whole_name;             ///< where the text is a shortened name
  std::size_t depth = 0;  ///< its row belongs to the nearest row above that has a lower depth
  std::optional<std::size_t> subject;  ///< its row's index in the summary's kernels or call sites
};

struct Table {
  std::vector<std::string> header;
  std::vector<std::vector<Cell>> rows;
  std::size_t text_columns = 1;    ///< the first ones, which are aligned to the left
  bool keeps_names_whole = false;  ///< a first cell that is wider than the terminal is not cut
  std::string note;                ///< a faint line below the rows
  std::string_view topic;
};

using Document = std::vector<std::variant<Heading, Paragraph, Table>>;

struct TextStyle {
  std::size_t width = 80;
  bool colour = false;
};
TextStyle style_for(std::FILE* stream);

/// Where a table's first cell leaves no room for the others, they go on the next line. Columns that
/// do not fit side by side go on in a further table below.
std::string to_text(const Document& document, const TextStyle& style = {});
std::string to_markdown(const Document& document);

}  // namespace kernlap::report
