#include "report/row_order.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace kernlap::report {
namespace {

using analyze::EventTotals;
using analyze::Row;

struct SortFigure {
  using Figure = std::optional<double>;

  std::string_view key;
  Figure (*of)(const EventTotals& totals);
};

constexpr auto sort_figures = std::to_array<SortFigure>({
    {"total", [](const EventTotals& it) { return SortFigure::Figure(it.duration.total()); }},
    {"count", [](const EventTotals& it) { return SortFigure::Figure(it.count()); }},
    {"mean", [](const EventTotals& it) { return it.duration.mean(); }},
    {"median", [](const EventTotals& it) { return SortFigure::Figure(it.duration.median()); }},
    {"p99", [](const EventTotals& it) { return SortFigure::Figure(it.duration.percentile(0.99)); }},
    {"min", [](const EventTotals& it) { return SortFigure::Figure(it.duration.min()); }},
    {"max", [](const EventTotals& it) { return SortFigure::Figure(it.duration.max()); }},
    {"spread", [](const EventTotals& it) { return it.duration.relative_stddev(); }},
});

/// The indices of the rows, in their new order.
std::vector<std::size_t> order_of(const std::vector<Row>& rows, const std::string& key) {
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto* const figure = std::ranges::find(sort_figures, key, &SortFigure::key);
  if (figure == sort_figures.end()) {
    std::ranges::stable_sort(order, {},
                             [&](std::size_t index) { return std::string_view(rows[index].name); });
    return order;
  }
  // A percentile is slow to find, so each row's figure is worked out only once.
  std::vector<SortFigure::Figure> figures;
  figures.reserve(rows.size());
  for (const Row& row : rows) {
    figures.push_back(figure->of(row.totals));
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t index) { return figures[index]; });
  return order;
}

}  // namespace

std::vector<std::string> sort_keys() {
  std::vector<std::string> keys;
  keys.reserve(sort_figures.size() + 1);
  for (const SortFigure& figure : sort_figures) {
    keys.emplace_back(figure.key);
  }
  keys.emplace_back("name");
  return keys;
}

void sort_rows(std::vector<Row>& rows, const std::string& key) {
  // Rows are large, so they are moved only once their order is known.
  const std::vector<std::size_t> order = order_of(rows, key);
  if (std::ranges::is_sorted(order)) {
    return;
  }
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (const std::size_t index : order) {
    sorted.push_back(std::move(rows[index]));
  }
  rows = std::move(sorted);
}

}  // namespace kernlap::report
