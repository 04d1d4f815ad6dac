#include "bench/tuning/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

constexpr std::size_t most_variants_to_walk = 50'000;
constexpr std::size_t most_problems = 1000;
/// Bounds a walk through a huge space of which the restrictions leave little.
constexpr std::size_t most_steps = 2'000'000;

}  // namespace

Space::Space(const SpaceSettings& settings, std::map<std::string, long double> constants)
    : constants_(std::move(constants)) {
  for (const auto* axes : {&settings.problems, &settings.defines}) {
    for (const Setting& axis : *axes) {
      constants_.erase(Excerpt(axis).part(0, axis.text.find('=')).text());
    }
  }
  for (const auto& [name, value] : constants_) {
    names_.insert(name);
  }
  add_axes(settings.problems, Axis::Role::problem);
  global_level_ = axes_.size();
  add_axes(settings.defines, Axis::Role::define);

  if (settings.global.empty()) {
    throw Error("--global is required: say how many work-items to launch, as in --global 1M");
  }
  global_ = parse_sizes(settings.global);
  local_ = parse_sizes(settings.local.empty() ? std::vector<Setting>{{"auto", "--local"}}
                                              : settings.local);
  require_matching_dimensions();
  names_.insert({"global", "local"});
  for (const Setting& setting : settings.restrictions) {
    add_restriction(setting);
  }
}

void Space::add_axes(const std::vector<Setting>& settings, Axis::Role role) {
  for (const Setting& setting : settings) {
    const Axis& axis = axes_.emplace_back(setting, role, names_);
    levels_[axis.name()] = role == Axis::Role::problem ? axes_.size() - 1 : axes_.size();
    names_.insert(axis.name());
  }
}

std::vector<Space::SizeChoice> Space::parse_sizes(const std::vector<Setting>& settings) const {
  std::vector<SizeChoice> choices;
  Names seen;
  for (const Setting& setting : settings) {
    for (const Excerpt& item : Excerpt(setting).items()) {
      if (!seen.insert(item.text()).second) {
        continue;
      }
      SizeChoice& choice = choices.emplace_back(SizeChoice{item, {}});
      if (item.text() != "auto") {
        choice.dimensions = Expression::parse_dimensions(item, names_);
      }
      if (choice.dimensions.size() > 3) {
        item.refuse("a work size has one to three parts, as in 1M or 1024x768");
      }
    }
  }
  return choices;
}

void Space::require_matching_dimensions() const {
  for (const SizeChoice& global : global_) {
    if (global.dimensions.empty()) {
      global.excerpt.refuse("only a local size can be left to the driver");
    }
    for (const SizeChoice& local : local_) {
      if (!local.dimensions.empty() && local.dimensions.size() != global.dimensions.size()) {
        local.excerpt.refuse(fmt::format("this must have as many dimensions as the global size {}",
                                         global.excerpt.text()));
      }
    }
  }
}

void Space::add_restriction(const Setting& setting) {
  Restriction restriction{Expression(Excerpt(setting), names_), 0};
  for (const std::string& name : restriction.condition.names()) {
    if (const auto axis = levels_.find(name); axis != levels_.end()) {
      restriction.level = std::max(restriction.level, axis->second);
    } else if (!constants_.contains(name)) {
      restriction.level = local_level();
    }
  }
  restrictions_.push_back(std::move(restriction));
}

Lookup Space::lookup(const Point& point) const {
  return [this, &point](const std::string& name) -> Value {
    if (const auto axis = levels_.find(name); axis != levels_.end()) {
      return value_of(point[axis->second]);
    }
    if (const auto constant = constants_.find(name); constant != constants_.end()) {
      return constant->second;
    }
    const WorkSize size = name == "global" ? global_size(point) : local_size(point);
    return static_cast<long double>(backends::items_in(size));
  };
}

Lookup Space::lookup(const Point& point, const WorkSize& launched_local_size) const {
  const auto local_items = static_cast<long double>(backends::items_in(launched_local_size));
  return [in_space = lookup(point), local_items](const std::string& name) {
    return name == "local" ? Value(local_items) : in_space(name);
  };
}

std::vector<std::string> Space::values_after(const Point& prefix) const {
  const std::size_t level = prefix.size();
  if (level != global_level_ && level != local_level()) {
    return axes_[level < global_level_ ? level : level - 1].values(lookup(prefix));
  }
  std::vector<std::string> indices(level == global_level_ ? global_.size() : local_.size());
  for (std::size_t index = 0; index < indices.size(); ++index) {
    indices[index] = std::to_string(index);
  }
  return indices;
}

bool Space::allows(const Point& prefix) const {
  return std::ranges::all_of(restrictions_, [&](const Restriction& restriction) {
    return restriction.level + 1 != prefix.size() ||
           restriction.condition.number(lookup(prefix)) != 0;
  });
}

bool Space::extend(Point& prefix, std::size_t levels, const Pins& pins, std::size_t& steps_left,
                   const Visitor& visit) const {
  if (prefix.size() == levels) {
    return visit(prefix);
  }
  const auto pin = pins.find(prefix.size());
  for (std::string& value : pin != pins.end() ? std::vector{pin->second} : values_after(prefix)) {
    if (steps_left == 0) {
      return false;
    }
    --steps_left;
    prefix.push_back(std::move(value));
    const bool goes_on = !allows(prefix) || extend(prefix, levels, pins, steps_left, visit);
    prefix.pop_back();
    if (!goes_on) {
      return false;
    }
  }
  return true;
}

std::vector<Point> Space::problems() const {
  std::vector<Point> found;
  Point prefix;
  std::size_t steps_left = most_steps;
  const auto keep = [&](const Point& problem) {
    found.push_back(problem);
    return found.size() <= most_problems;
  };
  if (!extend(prefix, global_level_ + 1, {}, steps_left, keep)) {
    throw Error(fmt::format("--problem and --global may give {} problems at most", most_problems));
  }
  return found;
}

std::optional<std::vector<Point>> Space::walk(const Point& problem) const {
  std::vector<Point> found;
  Point prefix = problem;
  std::size_t steps_left = most_steps;
  const auto keep = [&](const Point& point) {
    found.push_back(point);
    return found.size() <= most_variants_to_walk;
  };
  if (!extend(prefix, level_count(), {}, steps_left, keep)) {
    return std::nullopt;
  }
  return found;
}

std::vector<Point> Space::draw(const Point& problem, std::size_t count,
                               std::mt19937_64& random) const {
  std::set<Point> drawn;
  for (std::size_t attempt = 0; attempt < 20 * count && drawn.size() < count; ++attempt) {
    Point point = problem;
    bool is_allowed = true;
    while (is_allowed && point.size() < level_count()) {
      const std::vector<std::string> values = values_after(point);
      if (!values.empty()) {
        point.push_back(values[random() % values.size()]);
      }
      is_allowed = !values.empty() && allows(point);
    }
    if (is_allowed) {
      drawn.insert(std::move(point));
    }
  }
  return {drawn.begin(), drawn.end()};
}

/// The later levels keep their values where they still can, and else take their first.
std::optional<Point> Space::moved(const Point& point, std::size_t level,
                                  const std::string& value) const {
  Point result(point.begin(), point.begin() + static_cast<std::ptrdiff_t>(level));
  result.push_back(value);
  while (allows(result)) {
    if (result.size() == level_count()) {
      return result;
    }
    const std::vector<std::string> values = values_after(result);
    if (values.empty()) {
      break;
    }
    const std::string& before = point[result.size()];
    result.push_back(std::ranges::count(values, before) != 0 ? before : values.front());
  }
  return std::nullopt;
}

std::vector<Point> Space::neighbours(const Point& point) const {
  std::vector<Point> found;
  for (const std::ptrdiff_t step : {1, -1, 2, -2}) {
    for (std::size_t level = global_level_ + 1; level < level_count(); ++level) {
      const std::vector<std::string> values =
          values_after({point.begin(), point.begin() + static_cast<std::ptrdiff_t>(level)});
      const std::ptrdiff_t index = std::ranges::find(values, point[level]) - values.begin() + step;
      if (index < 0 || index >= std::ssize(values)) {
        continue;
      }
      if (std::optional<Point> neighbour = moved(point, level, values[index])) {
        found.push_back(std::move(*neighbour));
      }
    }
  }
  return found;
}

std::vector<Point> Space::find(const Point& problem, const std::vector<Excerpt>& values) const {
  Pins pins;
  for (const Excerpt& item : values) {
    const std::size_t equals = item.text().find('=');
    const std::string name = item.part(0, equals).text();
    const Excerpt value = item.part(equals + 1);
    if (name == "local") {
      const auto choice = std::ranges::find(local_, value.text(),
                                            [](const SizeChoice& it) { return it.excerpt.text(); });
      if (choice == local_.end()) {
        value.refuse("this is none of the local sizes");
      }
      pins[local_level()] = std::to_string(choice - local_.begin());
    } else if (levels_.contains(name) && levels_.at(name) > global_level_) {
      pins[levels_.at(name)] = value.text();
    } else {
      item.refuse(
          fmt::format("there is no define {}; name a define, 'local', or a buffer with "
                      "its .npy file",
                      name));
    }
  }
  constexpr std::size_t most_found = 32;
  std::vector<Point> found;
  Point prefix = problem;
  std::size_t steps_left = most_steps;
  extend(prefix, level_count(), pins, steps_left, [&](const Point& point) {
    found.push_back(point);
    return found.size() < most_found;
  });
  if (found.empty()) {
    values.front().refuse("the restrictions leave no such variant");
  }
  return found;
}

WorkSize Space::evaluate(const SizeChoice& choice, const Point& point) const {
  constexpr std::uint64_t most_in_a_dimension = std::uint64_t{1} << 40;
  WorkSize size;
  long double items = 1;
  for (const Expression& dimension : choice.dimensions) {
    size.push_back(dimension.count(lookup(point), 1, most_in_a_dimension));
    items *= static_cast<long double>(size.back());
  }
  if (items > 0x1p56) {
    choice.excerpt.refuse("these are more work-items than any device can run");
  }
  return size;
}

WorkSize Space::global_size(const Point& point) const {
  return evaluate(global_[std::stoul(point[global_level_])], point);
}

WorkSize Space::local_size(const Point& point) const {
  return evaluate(local_[std::stoul(point[local_level()])], point);
}

/// A size that is a constant keeps the user's spelling.
std::string Space::label(const SizeChoice& choice, const Point& point) const {
  const WorkSize size = evaluate(choice, point);
  const bool is_constant = std::ranges::all_of(
      choice.dimensions, [](const Expression& dimension) { return dimension.names().empty(); });
  return is_constant ? choice.excerpt.text() : backends::work_size_text(size);
}

compare::Pairs Space::defines(const Point& point) const {
  compare::Pairs pairs;
  for (std::size_t index = global_level_; index < axes_.size(); ++index) {
    pairs.emplace_back(axes_[index].name(), point[index + 1]);
  }
  return pairs;
}

compare::Pairs Space::problem_axes(const Point& problem) const {
  compare::Pairs pairs;
  for (std::size_t level = 0; level < global_level_; ++level) {
    pairs.emplace_back(axes_[level].name(), problem[level]);
  }
  // The size may depend on defines, so it is given as the user wrote it.
  pairs.emplace_back("global", global_[std::stoul(problem[global_level_])].excerpt.text());
  return pairs;
}

compare::Pairs Space::axes(const Point& point) const {
  compare::Pairs pairs;
  for (const Axis& axis : axes_) {
    pairs.emplace_back(axis.name(), point[levels_.at(axis.name())]);
  }
  pairs.emplace_back("global", label(global_[std::stoul(point[global_level_])], point));
  pairs.emplace_back("local", label(local_[std::stoul(point[local_level()])], point));
  return pairs;
}

}  // namespace kernlap::bench::tuning
