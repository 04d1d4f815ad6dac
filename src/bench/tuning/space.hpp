// The variants of a kernel that the settings describe.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "backends/source_language.hpp"
#include "bench/tuning/axis.hpp"
#include "compare/bench_result.hpp"

namespace kernlap::bench::tuning {

using backends::WorkSize;

/// A variant, as one value for each level of the space. The levels are:
///
///   each --problem | which --global | each -D | which --local
///   \________ a problem __________/
///
/// Only variants of one problem do the same work, so only they compete. The two choices of a size
/// are indices, written as text.
using Point = std::vector<std::string>;

/// Every function throws an Error that points at an expression which has no fit value.
class Space {
 public:
  /// `constants` are more names for expressions. A parameter of the same name goes first.
  Space(const SpaceSettings& settings, std::map<std::string, long double> constants);

  /// The first levels of the points, once for each problem.
  [[nodiscard]] std::vector<Point> problems() const;
  /// All variants of a problem, with the last level changing fastest; none if they are too many.
  [[nodiscard]] std::optional<std::vector<Point>> walk(const Point& problem) const;
  /// Up to `count` different variants, drawn at random.
  [[nodiscard]] std::vector<Point> draw(const Point& problem, std::size_t count,
                                        std::mt19937_64& random) const;
  /// The variants that differ from `point` by a step or two along one axis, the nearest first.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;
  /// The first few variants that have these values of defines, or of "local". The values of defines
  /// need not be on their axes. The excerpts are NAME=VALUE.
  [[nodiscard]] std::vector<Point> find(const Point& problem,
                                        const std::vector<Excerpt>& values) const;

  [[nodiscard]] WorkSize global_size(const Point& point) const;
  /// Empty for "auto".
  [[nodiscard]] WorkSize local_size(const Point& point) const;
  [[nodiscard]] compare::Pairs defines(const Point& point) const;
  /// The axes of a result: the problem's sizes, the defines, "global" and "local".
  [[nodiscard]] compare::Pairs axes(const Point& point) const;
  /// Those of them that a problem has.
  [[nodiscard]] compare::Pairs problem_axes(const Point& problem) const;

  /// All that an expression over a whole point may use, "global" and "local" included.
  [[nodiscard]] const Names& names() const { return names_; }
  /// `point` must outlive the result. The local size is given, as the kernel may have chosen it.
  [[nodiscard]] Lookup lookup(const Point& point, const WorkSize& launched_local_size) const;

 private:
  struct SizeChoice {
    Excerpt excerpt;
    std::vector<Expression> dimensions;  ///< none for "auto"
  };
  struct Restriction {
    Expression condition;
    std::size_t level;  ///< the last that it depends on
  };
  /// Fixes the value of some levels.
  using Pins = std::map<std::size_t, std::string>;
  /// Returns whether the walk goes on.
  using Visitor = std::function<bool(const Point&)>;

  void add_axes(const std::vector<Setting>& settings, Axis::Role role);
  [[nodiscard]] std::vector<SizeChoice> parse_sizes(const std::vector<Setting>& settings) const;
  void require_matching_dimensions() const;
  void add_restriction(const Setting& setting);

  [[nodiscard]] Lookup lookup(const Point& point) const;
  /// The values that the level behind `prefix` can take.
  [[nodiscard]] std::vector<std::string> values_after(const Point& prefix) const;
  /// Whether the restrictions hold that the last level of `prefix` decides.
  [[nodiscard]] bool allows(const Point& prefix) const;
  /// Visits each allowed way to bring `prefix` to `levels`. False if it was cut short.
  bool extend(Point& prefix, std::size_t levels, const Pins& pins, std::size_t& steps_left,
              const Visitor& visit) const;
  [[nodiscard]] std::optional<Point> moved(const Point& point, std::size_t level,
                                           const std::string& value) const;
  [[nodiscard]] WorkSize evaluate(const SizeChoice& choice, const Point& point) const;
  [[nodiscard]] std::string label(const SizeChoice& choice, const Point& point) const;

  [[nodiscard]] std::size_t local_level() const { return axes_.size() + 1; }
  [[nodiscard]] std::size_t level_count() const { return axes_.size() + 2; }

  std::map<std::string, long double> constants_;
  std::vector<Axis> axes_;  ///< the problem's sizes, and then the defines
  std::size_t global_level_ = 0;
  std::map<std::string, std::size_t> levels_;  ///< of each axis
  Names names_;
  std::vector<SizeChoice> global_;
  std::vector<SizeChoice> local_;
  std::vector<Restriction> restrictions_;
};

}  // namespace kernlap::bench::tuning
