#include "report/row_labels.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <string_view>

#include "base/text/escaping.hpp"
#include "report/short_names.hpp"

namespace kernlap::report {
namespace {

using analyze::Row;

/// The programs that have a kernel of one name on one device.
class Variants {
 public:
  void add(const model::Program& program) {
    if (programs_.emplace(program.source_hash, program.options).second) {
      ++by_shown_options_[shown_options(program)];
      ++by_source_[program.source_hash];
    }
  }

  /// What tells one of them from the others; empty if it is alone.
  [[nodiscard]] std::string label_of(const model::Program& program) const {
    if (programs_.size() == 1) {
      return "";
    }
    if (by_shown_options_.at(shown_options(program)) == 1) {
      return program.options.empty() ? "no options" : shown_options(program);
    }
    const std::string source = fmt::format("source {:06x}", program.source_hash >> 40);
    return by_source_.at(program.source_hash) > 1
               ? fmt::format("{}, options {:04x}", source,
                             std::hash<std::string>()(program.options) & 0xffff)
               : source;
  }

 private:
  static std::string shown_options(const model::Program& program) {
    return base::fit_to_width(base::printable(program.options), 24);
  }

  std::set<std::pair<std::uint64_t, std::string_view>> programs_;
  std::map<std::string, std::size_t> by_shown_options_;
  std::map<std::uint64_t, std::size_t> by_source_;
};

/// Shortens long groups, such as the paths of zones, and keeps different ones apart.
class GroupLabels {
 public:
  std::string label_of(const std::string& group) {
    constexpr std::size_t width = 48;
    std::string text = base::printable(group);
    if (base::display_width(text) <= width) {
      return text;
    }
    if (const std::size_t first = text.find('/'), last = text.rfind('/'); first != last) {
      text.replace(first + 1, last - first - 1, "…");
    }
    text = base::fit_to_width(text, width);
    std::map<std::string_view, std::size_t>& numbers = numbers_[text];
    const std::size_t number = numbers.try_emplace(group, numbers.size() + 1).first->second;
    return number == 1 ? text : fmt::format("{} #{}", text, number);
  }

 private:
  std::map<std::string, std::map<std::string_view, std::size_t>> numbers_;
};

}  // namespace

std::vector<std::string> row_labels(const std::vector<Row>& rows, std::size_t width) {
  return row_labels_within(rows, width - (width / 4));
}

std::vector<std::string> row_labels_within(const std::vector<Row>& rows,
                                           std::optional<std::size_t> name_width) {
  std::vector<std::string> names;
  std::map<std::pair<std::string_view, std::optional<std::uint32_t>>, Variants> variants;
  for (const Row& row : rows) {
    names.push_back(row.name);
    if (row.program) {
      variants[{row.name, row.device_id}].add(*row.program);
    }
  }
  std::vector<std::string> labels =
      name_width ? shorten_names(names, *name_width) : std::move(names);
  GroupLabels groups;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    std::string detail =
        row.program ? variants.at({row.name, row.device_id}).label_of(*row.program) : "";
    detail.append(!detail.empty() && !row.group.empty() ? ", " : "")
        .append(name_width ? groups.label_of(row.group) : row.group);
    labels[index] += detail.empty() ? "" : " [" + detail + "]";
  }
  return labels;
}

}  // namespace kernlap::report
