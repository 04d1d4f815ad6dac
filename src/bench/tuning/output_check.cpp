#include "bench/tuning/output_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text/units.hpp"
#include "compare/statistics.hpp"

namespace kernlap::bench::tuning {
namespace {

/// Of some thousand elements, without those that are zero or not finite.
double median_magnitude(const Array& array, std::size_t elements) {
  std::vector<double> magnitudes;
  // An odd stride does not keep to one column of a matrix whose width is a power of two.
  for (std::size_t index = 0; index < elements; index += (elements / 1000) | 1) {
    const auto magnitude = static_cast<double>(std::abs(array.at(index)));
    if (std::isfinite(magnitude) && magnitude != 0) {
      magnitudes.push_back(magnitude);
    }
  }
  return magnitudes.empty() ? 0 : compare::median_of(magnitudes);
}

bool is_close(long double value, long double expected, double relative, double absolute) {
  if (!std::isfinite(value) || !std::isfinite(expected)) {
    return value == expected || (std::isnan(value) && std::isnan(expected));
  }
  return std::abs(value - expected) <= absolute + (relative * std::abs(expected));
}

std::string element_text(const Array& array, std::size_t index) {
  if (array.type->is_real() && array.type->bytes <= sizeof(float)) {
    return fmt::to_string(static_cast<float>(array.at(index)));
  }
  return fmt::format("{:.20g}", array.at(index));
}

}  // namespace

std::optional<std::string> difference(const Output& output, const Array& expected,
                                      std::size_t changed_elements, const Tolerance& tolerance) {
  const Array& actual = output.content;
  if (actual.size() < changed_elements) {
    return fmt::format("{0} has {1} elements instead of {2}; give its length with --arg {0}=LENGTH",
                       output.name, actual.size(), changed_elements);
  }
  const std::size_t elements = std::min(actual.size(), expected.size());
  if (actual.type == expected.type &&
      std::memcmp(actual.bytes.data(), expected.bytes.data(), elements * actual.type->bytes) == 0) {
    return std::nullopt;
  }
  const double usual = std::max(actual.type->usual_tolerance, expected.type->usual_tolerance);
  const double relative = actual.type->is_real() ? tolerance.relative.value_or(usual) : 0;
  const double absolute =
      tolerance.absolute.value_or(relative * median_magnitude(expected, elements));
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t index = 0; index < elements; ++index) {
    if (!is_close(actual.at(index), expected.at(index), relative, absolute) && wrong++ == 0) {
      first = index;
    }
  }
  if (wrong == 0) {
    return std::nullopt;
  }
  return fmt::format("{}[{}] is {} instead of {}, and {} of {} elements are off", output.name,
                     first, element_text(actual, first), element_text(expected, first),
                     base::format_count(wrong), base::format_count(elements));
}

}  // namespace kernlap::bench::tuning
