// The settings of a sweep, parsed and checked, with the files that they name. Making a plan needs
// no device, so every mistake that it finds is told before anything is built.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/tuning/array.hpp"
#include "bench/tuning/space.hpp"

namespace kernlap::bench::tuning {

enum class Fill {
  random,
  zero,
  one,
  index,
  small,  ///< random integers that are fit to be indices into almost any buffer
};

/// One --arg, which is [NAME=][TYPE:]VALUE[:FILL] or [NAME=]FILE.npy.
struct ArgumentSetting {
  std::string place;
  std::string name;  ///< empty for the next parameter that has no value
  std::string type;  ///< empty unless the user named one
  bool names_pointer = false;
  std::optional<Expression> value;  ///< a scalar's value, or a buffer's length
  std::optional<Fill> fill;
  std::shared_ptr<const Array> content;
};

/// What a buffer must hold after the first call.
struct ExpectedOutput {
  std::string path;
  Array content;
};

/// What one work-item moves and computes, and what a launch needs.
struct Amounts {
  std::optional<double> bytes;
  std::optional<double> flops;
  std::uint64_t shared_bytes = 0;
};

class Plan {
 public:
  /// Throws an Error that points at the place of a mistake.
  explicit Plan(const SpaceSettings& given);

  [[nodiscard]] backends::BuildRequest build_request(const Point& point) const;
  [[nodiscard]] Amounts amounts(const Point& point, const WorkSize& local_size) const;
  /// Evaluates every expression at this point, and throws if one has no fit value.
  void check(const Point& point) const;
  /// The variants that fit what the user named as the reference of this problem, if anything.
  [[nodiscard]] std::vector<Point> references(const Point& problem) const;
  /// Changes with the settings, the source, the headers beside it and the arrays.
  [[nodiscard]] std::size_t fingerprint() const;

  const SpaceSettings settings;
  const Space space;
  std::vector<ArgumentSetting> arguments;
  std::map<std::string, ExpectedOutput> expected;  ///< by the name of the buffer
  std::optional<double> tolerance;
  std::optional<double> absolute_tolerance;

 private:
  void add_reference(const Excerpt& item);

  std::string source_text_;
  std::string source_folder_;
  std::vector<Excerpt> reference_values_;
  std::optional<Expression> shared_;
  std::optional<Expression> bytes_;
  std::optional<Expression> flops_;
};

/// "float4" gives float and 4. The type is null if the name is unknown.
struct VectorType {
  const ElementType* element = nullptr;
  std::size_t lanes = 1;
};
VectorType vector_type_named(std::string_view name);

}  // namespace kernlap::bench::tuning
