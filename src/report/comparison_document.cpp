// Lays a comparison out as tables, for a terminal or a comment on a pull request.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "report/cells.hpp"
#include "report/comparison_formats.hpp"
#include "report/short_names.hpp"

namespace kernlap::report {
namespace {

using compare::ComparedRow;
using compare::Measure;
using compare::Verdict;

// GitHub takes 65,536 characters in a comment. With these limits a brief document stays below that.
constexpr std::size_t most_brief_rows = 40;
constexpr std::size_t most_notes = 10;
constexpr std::size_t most_note_columns = 400;

Cell interval_cell(const Measure& measure) {
  if (!measure.interval) {
    return std::string(base::no_figure);
  }
  const compare::ConfidenceInterval& interval = *measure.interval;
  Cell cell(format_change(interval.low) + " to " + format_change(interval.high), interval.low);
  cell.upper_value = interval.high;
  return cell;
}

std::vector<Cell> cells_of_measure(const Cell& label, const Measure& measure, Verdict verdict) {
  const bool needs_runs = verdict == Verdict::inconclusive && measure.more_runs;
  return {label,
          time_cell(measure.base_ns),
          time_cell(measure.new_ns),
          Cell(format_change(measure.change), measure.change),
          interval_cell(measure),
          std::string(to_string(verdict)),
          needs_runs ? count_cell(*measure.more_runs) : Cell()};
}

/// Whether a measure tells something that the one which gave the verdict does not.
bool adds_to_verdict(const Measure& measure, const ComparedRow& row, double threshold) {
  if (&measure == &row.decider() || !measure.change || !row.decider().change) {
    return false;
  }
  const bool has_changed = measure.verdict == Verdict::slower || measure.verdict == Verdict::faster;
  const double apart = std::abs(std::log1p(*measure.change) - std::log1p(*row.decider().change));
  const bool is_slower_tail = measure.is_tail() && measure.verdict == Verdict::slower;
  const bool matters = measure.is_tail() ? is_slower_tail : has_changed || &measure == &row.main();
  return matters && apart > threshold;
}

void add_lines(const ComparedRow& row, const std::string& name, double threshold, Table& table) {
  const std::string label =
      row.deciding == 0 ? name
                        : fmt::format("{}: {}", name, row.decider().label_beside(row.main()));
  table.rows.push_back(cells_of_measure(name_cell(label, row.name), row.decider(), row.verdict));
  for (const Measure& measure : row.measures) {
    if (adds_to_verdict(measure, row, threshold)) {
      table.rows.push_back(cells_of_measure(indented(measure.label_beside(row.decider()), 1),
                                            measure, measure.verdict));
      table.rows.back().back() = {};
    }
  }
  if (row.base_launches && row.new_launches && row.base_launches != row.new_launches) {
    table.rows.push_back({indented("count", 1), fmt::format("{}", *row.base_launches),
                          fmt::format("{}", *row.new_launches)});
  }
}

Table table_with_header(const char* first_column, std::string_view topic) {
  return {.header = {first_column, "base", "new", "change", "interval", "verdict", "more runs"},
          .topic = topic};
}

void add_table(Table table, Document& document) {
  const std::size_t last = table.header.size() - 1;
  if (std::ranges::all_of(table.rows, [&](const std::vector<Cell>& cells) {
        return cells.size() <= last || cells[last].text.empty();
      })) {
    table.header.pop_back();
  }
  if (!table.rows.empty()) {
    document.emplace_back(std::move(table));
  }
}

void add_overall_table(const compare::Comparison& comparison, Document& document) {
  Table table = table_with_header("overall", "overall");
  for (const auto& [part, row] : comparison.overall) {
    const bool is_per_step = comparison.basis == compare::Basis::step &&
                             part != compare::Part::wall && part != compare::Part::step;
    std::string label = row.name + (is_per_step ? " a step:" : ":");
    label.front() = static_cast<char>(std::toupper(label.front()));
    table.rows.push_back(cells_of_measure(label, row.main(), row.verdict));
    table.rows.back().back() = {};
  }
  add_table(std::move(table), document);
}

/// The words of a benchmark's name, each with the space or slash before it.
std::vector<std::string_view> split_benchmark_name(std::string_view name) {
  std::vector<std::string_view> words;
  while (!name.empty()) {
    words.push_back(name.substr(0, name.find_first_of(" /", 1)));
    name.remove_prefix(words.back().size());
  }
  return words;
}

/// A benchmark's name is told from the others by its axes, which may stand anywhere in it. So one
/// that is too long loses the words that all of them have.
void drop_common_words(std::vector<std::string>& names, std::size_t width) {
  std::map<std::string, std::size_t, std::less<>> bearers;
  for (const std::string& name : names) {
    const std::vector<std::string_view> words = split_benchmark_name(name);
    for (const std::string_view word : std::set(words.begin(), words.end())) {
      ++bearers[std::string(word)];
    }
  }
  for (std::string& name : names) {
    if (names.size() < 2 || base::display_width(name) <= width) {
      continue;
    }
    std::string shorter;
    for (const std::string_view word : split_benchmark_name(name)) {
      if (bearers.find(word)->second < names.size()) {
        shorter += word;
      } else if (!shorter.ends_with("…")) {
        shorter += "…";
      }
    }
    name = shorter;
  }
}

std::vector<std::string> short_names_of(std::span<const ComparedRow> rows, bool are_kernels,
                                        std::size_t line_width) {
  // The label of a measure may follow the name.
  constexpr std::size_t label_columns = 8;
  const std::size_t width = line_width - std::min(label_columns, line_width / 2);
  std::vector<std::string> names;
  std::ranges::transform(rows, std::back_inserter(names), &ComparedRow::name);
  if (are_kernels) {
    return shorten_names(names, width);
  }
  drop_common_words(names, width);
  const bool all_fit = std::ranges::all_of(
      names, [&](const std::string& name) { return base::display_width(name) <= width; });
  return all_fit ? names : shorten_names(names, width);
}

/// The table shows what more runs would settle. Any other note is said once, for all its rows.
void add_notes(std::span<const ComparedRow> rows, const std::vector<std::string>& names,
               Document& document) {
  std::map<std::pair<Verdict, std::string>, std::vector<std::size_t>> rows_by_note;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const ComparedRow& row = rows[index];
    const bool is_in_table =
        row.verdict != Verdict::failed && row.was_compared() &&
        (row.verdict != Verdict::inconclusive || row.decider().more_runs.has_value());
    if (!is_in_table && !row.note.empty()) {
      const bool is_judged = row.verdict == Verdict::inconclusive && row.was_compared();
      rows_by_note[{row.verdict, is_judged ? row.decider().note : row.note}].push_back(index);
    }
  }
  std::size_t said = 0;
  for (const auto& [key, bearers] : rows_by_note) {
    if (++said > most_notes) {
      document.emplace_back(
          Paragraph{.text = "The JSON has the notes on the other rows.", .topic = "remark"});
      return;
    }
    const auto& [verdict, note] = key;
    const std::string others =
        bearers.size() > 1 ? fmt::format(" and {} more", bearers.size() - 1) : "";
    document.emplace_back(
        Paragraph{fmt::format("{}{}: {}.", names[bearers.front()], others,
                              base::fit_to_width(base::printable(note), most_note_columns)),
                  fmt::format("{}:", to_string(verdict)), verdict == Verdict::failed, "remark"});
  }
}

}  // namespace

Document comparison_document(const compare::Comparison& comparison, std::size_t name_width,
                             bool is_brief) {
  const std::span<const ComparedRow> all_rows = comparison.rows;
  const auto rows =
      all_rows.first(is_brief ? std::min(all_rows.size(), most_brief_rows) : all_rows.size());
  const std::vector<std::string> names = short_names_of(rows, comparison.is_of_traces, name_width);

  Document document{Heading{comparison_headline(comparison), "headline"}};
  Table table = table_with_header(comparison.is_by_operator ? "operator" : "name", "changes");
  for (std::size_t index = 0; index < rows.size(); ++index) {
    add_lines(rows[index], names[index], comparison.threshold, table);
  }
  add_table(std::move(table), document);
  if (rows.size() < all_rows.size()) {
    document.emplace_back(
        Paragraph{fmt::format("{} more rows are left out; the other formats have them all.",
                              base::format_count(all_rows.size() - rows.size()))});
  }
  add_overall_table(comparison, document);
  const std::vector<std::string> remarks = comparison_remarks(comparison);
  for (const std::string& remark : remarks) {
    document.emplace_back(
        Paragraph{.text = remark, .topic = &remark == remarks.data() ? "sides" : "method"});
  }
  add_notes(rows, names, document);
  const std::vector<std::string>& warnings = comparison.warnings;
  // The last warnings are those about the comparison as a whole.
  const std::size_t left_out =
      is_brief ? warnings.size() - std::min(warnings.size(), most_notes) : 0;
  for (const std::string& warning : std::span(warnings).subspan(left_out)) {
    document.emplace_back(Paragraph{
        is_brief ? base::fit_to_width(base::printable(warning), most_note_columns) : warning,
        "warning:", true, "warning"});
  }
  return document;
}

}  // namespace kernlap::report
