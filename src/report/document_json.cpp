#include "report/document_json.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "report/cells.hpp"

namespace kernlap::report {
namespace {

/// With no more digits than sorting and drawing need.
Json number_json(double number) {
  constexpr double largest_exact_integer = 0x1p53;
  if (number == std::floor(number) && std::abs(number) < largest_exact_integer) {
    return static_cast<std::int64_t>(number);
  }
  const double scale = std::abs(number) < 1 ? 1e7 : 1e3;
  return std::round(number * scale) / scale;
}

/// Most cells are a text or [text, value], which keeps a long table small. The others are objects.
Json cell_json(const Cell& cell) {
  const std::string text = page_text(std::string_view(cell.text).substr(indent_of(cell.depth)));
  if (cell.whole_name.empty() && cell.depth == 0 && !cell.subject && !cell.upper_value) {
    return cell.value ? Json::array({text, number_json(*cell.value)}) : Json(text);
  }
  Json json{{"text", text}};
  if (cell.value) {
    json["value"] = number_json(*cell.value);
  }
  if (cell.upper_value) {
    json["upper"] = number_json(*cell.upper_value);
  }
  if (!cell.whole_name.empty()) {
    json["whole"] = page_text(cell.whole_name);
  }
  if (cell.depth != 0) {
    json["depth"] = cell.depth;
  }
  if (cell.subject) {
    json["subject"] = *cell.subject;
  }
  return json;
}

/// The rows that fit in `room_bytes`, from which it takes what they need.
Json rows_json(const Table& table, std::size_t& room_bytes) {
  Json rows = Json::array();
  for (const std::vector<Cell>& row : table.rows) {
    Json cells = Json::array();
    for (std::size_t column = 0; column < table.header.size(); ++column) {
      cells.push_back(column < row.size() ? cell_json(row[column]) : Json(""));
    }
    const std::size_t bytes = bytes_in_page(cells);
    if (bytes > room_bytes) {
      break;
    }
    room_bytes -= bytes;
    rows.push_back(std::move(cells));
  }
  return rows;
}

Json block_json(const Heading& heading) {
  return {{"kind", "heading"}, {"topic", heading.topic}, {"text", page_text(heading.text)}};
}

Json block_json(const Paragraph& paragraph) {
  return {{"kind", "paragraph"},
          {"topic", paragraph.topic},
          {"label", paragraph.label},
          {"text", page_text(paragraph.text)},
          {"is_alert", paragraph.is_alert},
          {"parts", list_of(paragraph.parts, [](const TimePart& part) {
             return Json{{"key", part.key}, {"name", part.name}, {"ns", part.ns}};
           })}};
}

/// Without its rows.
Json block_json(const Table& table) {
  return {{"kind", "table"},
          {"topic", table.topic},
          {"header", list_of(table.header, page_text)},
          {"text_columns", table.text_columns},
          {"note", table.note}};
}

}  // namespace

std::string page_text(std::string_view text) {
  constexpr std::size_t most_columns = 4000;
  return base::fit_to_width(base::printable(text), most_columns);
}

std::size_t bytes_in_page(const Json& json) {
  return bytes_of_text_in_page(json.dump());
}

std::size_t bytes_of_text_in_page(std::string_view json) {
  // A comma follows it, and each '<' becomes an escape of six characters.
  return json.size() + 1 + (5 * std::ranges::count(json, '<'));
}

Json document_json(const Document& document, std::size_t most_bytes) {
  Json blocks = Json::array();
  std::vector<std::size_t> tables;
  for (const auto& block : document) {
    if (std::holds_alternative<Table>(block)) {
      tables.push_back(blocks.size());
    }
    blocks.push_back(std::visit([](const auto& it) { return block_json(it); }, block));
  }
  // Each table may take an equal share of what the shorter ones have left.
  std::ranges::stable_sort(
      tables, {}, [&](std::size_t index) { return std::get<Table>(document[index]).rows.size(); });
  for (std::size_t done = 0; done < tables.size(); ++done) {
    const auto& table = std::get<Table>(document[tables[done]]);
    const std::size_t share_bytes = most_bytes / (tables.size() - done);
    std::size_t room_bytes = share_bytes;
    Json& json = blocks[tables[done]];
    json["rows"] = rows_json(table, room_bytes);
    const std::size_t kept = json["rows"].size();
    json["rows_left_out"] = table.rows.size() - kept;
    most_bytes -= share_bytes - room_bytes;
  }
  return blocks;
}

}  // namespace kernlap::report
