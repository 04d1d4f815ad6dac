#include "report/document.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <span>

#include "base/process.hpp"
#include "base/terminal.hpp"
#include "base/text/escaping.hpp"
#include "base/text/wrapping.hpp"

namespace kernlap::report {
namespace {

std::string painted(const std::string& text, const char* code, const TextStyle& style) {
  return style.colour && !text.empty()
             ? std::string("\x1b[").append(code).append("m").append(text).append("\x1b[0m")
             : text;
}

std::string text_of(const Heading& heading, const TextStyle& style) {
  return painted(base::wrapped(base::printable(heading.text), 2, 0, style.width), "1", style) +
         '\n';
}

std::string text_of(const Paragraph& paragraph, const TextStyle& style) {
  const std::size_t column = base::display_width(paragraph.label);
  const std::size_t indent = column == 0 ? 0 : std::min<std::size_t>(column + 1, 3);
  return painted(paragraph.label, paragraph.is_alert ? "1;33" : "1", style) +
         base::wrapped(base::printable(paragraph.text), indent, column, style.width) + '\n';
}

using Cells = std::vector<std::vector<std::string>>;

Cells cells_of(const Table& table) {
  Cells cells{table.header};
  for (const std::vector<Cell>& row : table.rows) {
    std::ranges::transform(row, std::back_inserter(cells.emplace_back()), &Cell::text);
  }
  for (std::vector<std::string>& row : cells) {
    row.resize(table.header.size());
    std::ranges::transform(row, row.begin(), base::printable);
  }
  return cells;
}

using Widths = std::vector<std::size_t>;

Widths widths_of(const Cells& cells) {
  Widths widths(cells.front().size());
  for (const std::vector<std::string>& row : cells) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], base::display_width(row[column]));
    }
  }
  return widths;
}

/// The columns from `first` up to `end`, which are shown beside the names of the first column.
struct Panel {
  std::size_t first = 1;
  std::size_t end = 1;
};

/// A table whose columns do not fit side by side is shown as several panels, one below the other,
/// so that no figure is lost. Each leaves room for the names, or for the shorter of them.
std::vector<Panel> panels_of(const Widths& widths, std::size_t line_width) {
  const std::size_t after_names =
      std::accumulate(widths.begin() + 1, widths.end(), widths.size() - 1);
  if (after_names + std::min<std::size_t>(widths[0], 6) <= line_width) {
    return {{.end = widths.size()}};
  }
  const std::size_t room = line_width - std::min(widths[0], line_width / 3);
  std::vector<Panel> panels(1);
  std::size_t used = 0;
  for (std::size_t column = 1; column < widths.size(); ++column) {
    if (used != 0 && used + 1 + widths[column] > room) {
      panels.push_back({.first = column});
      used = 0;
    }
    used += 1 + widths[column];
    panels.back().end = column + 1;
  }
  return panels;
}

std::string text_of_panel(const Table& table, const Cells& cells, const Widths& widths, Panel panel,
                          const TextStyle& style) {
  const std::size_t count = panel.end - panel.first;
  const std::span own_widths = std::span(widths).subspan(panel.first, count);
  const std::size_t others = std::accumulate(own_widths.begin(), own_widths.end(), std::size_t{0});
  const std::size_t gap = widths[0] + others + (2 * count) <= style.width ? 2 : 1;
  const std::size_t name_width =
      std::min(widths[0], style.width - std::min(style.width, others + (gap * count)));
  std::string out;
  for (const std::vector<std::string>& row : cells) {
    std::string line = table.keeps_names_whole ? row[0] : base::fit_to_width(row[0], style.width);
    const std::size_t used = base::display_width(line);
    line += used > name_width ? '\n' + std::string(name_width, ' ')
                              : std::string(name_width - used, ' ');
    for (std::size_t column = panel.first; column < panel.end; ++column) {
      const std::size_t padding = widths[column] - base::display_width(row[column]);
      const bool is_text = column < table.text_columns;
      line.append(gap + (is_text ? 0 : padding), ' ')
          .append(row[column])
          .append(is_text ? padding : 0, ' ');
    }
    line.erase(line.find_last_not_of(" \n") + 1);
    out += (out.empty() ? painted(line, "2", style) : line) + '\n';
  }
  return out;
}

std::string text_of(const Table& table, const TextStyle& style) {
  Cells cells = cells_of(table);
  for (std::vector<std::string>& row : cells) {
    for (std::string& cell : std::span(row).subspan(1)) {
      cell = base::fit_to_width(cell, style.width - 1);
    }
  }
  const Widths widths = widths_of(cells);
  std::string out;
  for (const Panel panel : panels_of(widths, style.width)) {
    out.append(out.empty() ? "" : "\n").append(text_of_panel(table, cells, widths, panel, style));
  }
  if (!table.note.empty()) {
    out += painted(base::wrapped('(' + table.note + ')', 1, 0, style.width), "2", style) + '\n';
  }
  return out;
}

std::string markdown_of(const Heading& heading) {
  return "### " + base::markdown_text(base::printable(heading.text)) + '\n';
}

std::string markdown_of(const Paragraph& paragraph) {
  return (paragraph.label.empty() ? "" : "**" + paragraph.label + "** ") +
         base::markdown_text(base::printable(paragraph.text)) + '\n';
}

std::string markdown_of(const Table& table) {
  std::string out;
  for (const std::vector<std::string>& row : cells_of(table)) {
    const bool is_header = out.empty();
    for (const std::string& cell : row) {
      const std::size_t indent = std::min(cell.find_first_not_of(' '), cell.size());
      out += "| ";
      for (std::size_t space = 0; space < indent; ++space) {
        out += "&nbsp;";
      }
      out.append(base::markdown_text(cell.substr(indent))).append(" ");
    }
    out += "|\n";
    for (std::size_t column = 0; is_header && column < row.size(); ++column) {
      out.append(column < table.text_columns ? "|:--" : "|--:")
          .append(column + 1 == row.size() ? "|\n" : "");
    }
  }
  if (!table.note.empty()) {
    out.append("\n(").append(base::markdown_text(table.note)).append(")\n");
  }
  return out;
}

}  // namespace

TextStyle style_for(std::FILE* stream) {
  std::size_t columns = base::terminal_size(stream).columns;
  // POSIX lets this variable overrule the terminal. If it holds no number, `columns` stays.
  const std::string wanted = base::variable("COLUMNS");
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), columns);
  return {std::clamp<std::size_t>(columns == 0 ? TextStyle().width : columns, 20, 160),
          base::takes_colour(stream)};
}

std::string to_text(const Document& document, const TextStyle& style) {
  std::string out;
  for (std::size_t index = 0; index < document.size(); ++index) {
    const auto& block = document[index];
    const bool stands_apart = index > 0 && !std::holds_alternative<Heading>(document[index - 1]) &&
                              !(std::holds_alternative<Paragraph>(block) &&
                                std::holds_alternative<Paragraph>(document[index - 1]));
    out.append(stands_apart ? "\n" : "")
        .append(std::visit([&](const auto& it) { return text_of(it, style); }, block));
  }
  return out;
}

std::string to_markdown(const Document& document) {
  std::string out;
  for (const auto& block : document) {
    out.append(out.empty() ? "" : "\n")
        .append(std::visit([](const auto& it) { return markdown_of(it); }, block));
  }
  return out;
}

}  // namespace kernlap::report
