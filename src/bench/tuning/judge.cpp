#include "bench/tuning/judge.hpp"

#include <algorithm>

#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {

void Judge::set_reference(const Point& point, std::vector<Output> outputs) {
  if (const std::optional<std::string> found = difference_from_files(outputs)) {
    throw Error("--reference: the reference variant disagrees with the reference file: " + *found);
  }
  has_variant_ = true;
  baseline_ = point;
  baseline_outputs_ = std::move(outputs);
}

void Judge::examine(Variant& variant, std::vector<Output> outputs) {
  if (!has_reference() && !baseline_) {
    baseline_ = variant.point;
    baseline_outputs_ = std::move(outputs);
    return;
  }
  std::optional<std::string> found = difference_from_files(outputs);
  if (!found) {
    found = difference_from_baseline(outputs);
  }
  if (found && has_reference()) {
    throw Fault{Fault::Cause::wrong, "its output is wrong: " + *found};
  }
  if (found) {
    variant.difference = *found;
  }
}

bool Judge::is_reference_idle() const {
  return has_variant_ && std::ranges::all_of(baseline_outputs_, [](const Output& output) {
           for (std::size_t index = 0; index < output.changed_elements; ++index) {
             if (output.content.at(index) != 0) {
               return false;
             }
           }
           return true;
         });
}

std::optional<std::string> Judge::difference_from_files(const std::vector<Output>& outputs) const {
  for (const Output& output : outputs) {
    const auto file = plan_.expected.find(output.name);
    if (file == plan_.expected.end()) {
      continue;
    }
    const Array& expected = file->second.content;
    if (auto found = difference(output, expected, expected.size(), tolerance_)) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Judge::difference_from_baseline(
    const std::vector<Output>& outputs) const {
  for (const Output& expected : baseline_outputs_) {
    const auto output = std::ranges::find(outputs, expected.name, &Output::name);
    if (output == outputs.end()) {
      if (expected.changed_elements != 0) {
        return "it writes no buffer " + expected.name;
      }
    } else if (auto found =
                   difference(*output, expected.content, expected.changed_elements, tolerance_)) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace kernlap::bench::tuning
