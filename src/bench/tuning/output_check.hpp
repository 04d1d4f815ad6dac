// Holds what a variant wrote against what it should have written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/tuning/array.hpp"

namespace kernlap::bench::tuning {

/// A buffer that the kernel may write, as the first call left it.
struct Output {
  std::string name;
  Array content;
  /// The call changed no element from this one on.
  std::size_t changed_elements = 0;
};

/// An element is right if it is within `absolute + relative * |expected|`.
struct Tolerance {
  /// Unless given, that of the less exact of the two types. Integers have none.
  std::optional<double> relative;
  /// Unless given, `relative` times the median magnitude of the expected elements, so that a sum
  /// which nearly cancels is not held to more digits than its terms had.
  std::optional<double> absolute;
};

/// Says how `output` differs from `expected`; nothing if it does not. Either may be longer, as
/// padding makes it, but `output` must have every element that `expected` has changed.
std::optional<std::string> difference(const Output& output, const Array& expected,
                                      std::size_t changed_elements, const Tolerance& tolerance);

}  // namespace kernlap::bench::tuning
