#include "analyze/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>

#include "base/text/names.hpp"
#include "model/library_frames.hpp"

namespace kernlap::analyze {
namespace {

std::string_view without_folders(std::string_view path) {
  const std::size_t separator = path.find_last_of("/\\");
  return separator == std::string_view::npos ? path : path.substr(separator + 1);
}

/// A damaged file must not lead a walk in a circle, so only a lower id counts as a caller.
model::Id caller_of_stack(const model::Catalog& catalog, model::Id stack) {
  const model::Id caller = catalog.stacks[stack].caller;
  return caller < stack ? caller : 0;
}

/// The function in which a lambda was written, if the name is that of a lambda's body.
std::optional<std::string_view> home_of_lambda(std::string_view function) {
  // These are the spellings of GCC and of Clang.
  const std::size_t lambda = std::min(function.find("::{lambda("), function.find("::$_"));
  const std::string_view home = function.substr(0, lambda);
  // A template that only takes a lambda has it between its brackets.
  if (lambda == std::string_view::npos || function.find("::operator()", lambda) == function.npos ||
      std::ranges::count(home, '<') != std::ranges::count(home, '>')) {
    return std::nullopt;
  }
  return home.substr(0, home.find('('));
}

}  // namespace

bool Place::operator<(const Place& other) const {
  return std::tie(line, function, file, module, module_offset, is_library) <
         std::tie(other.line, other.function, other.file, other.module, other.module_offset,
                  other.is_library);
}

model::Id call_site_frame(const model::Catalog& catalog, model::Id stack) {
  model::Id innermost = 0;
  for (model::Id link = stack; link != 0; link = caller_of_stack(catalog, link)) {
    const model::Id frame = catalog.stacks[link].frame;
    if (!catalog.frames[frame].is_library) {
      return frame;
    }
    if (innermost == 0 && !model::is_kernlap_module(catalog.names[catalog.frames[frame].module])) {
      innermost = frame;
    }
  }
  return innermost;
}

Place place_of(const model::Catalog& catalog, model::Id frame) {
  const model::Frame& entry = catalog.frames[frame];
  const std::string& function = catalog.names[entry.function];
  return {.function = function,
          .file = catalog.names[entry.file],
          .line = entry.line,
          .module = catalog.names[entry.module],
          .module_offset = function.empty() ? entry.module_offset : 0,
          .is_library = entry.is_library};
}

bool is_known_frame(const model::Catalog& catalog, model::Id frame) {
  const model::Frame& entry = catalog.frames[frame];
  const std::string& function = catalog.names[entry.function];
  const std::string& module = catalog.names[entry.module];
  return entry.file != 0 || (!function.empty() && function != "(unknown)") ||
         (!module.empty() && module != "[unknown]");
}

std::vector<Place> places_of(const model::Catalog& catalog, model::Id stack) {
  std::vector<Place> places;
  for (; stack != 0; stack = caller_of_stack(catalog, stack)) {
    places.push_back(place_of(catalog, catalog.stacks[stack].frame));
  }
  return places;
}

std::string function_label(const Place& place) {
  if (const std::optional<std::string_view> home = home_of_lambda(place.function)) {
    return fmt::format("lambda in {}", *home);
  }
  // GCC gives an inlined lambda no other name.
  if (place.function == "operator()") {
    return "lambda";
  }
  // These parentheses are a part of the name, and no list of parameters.
  if (place.function.ends_with("operator()")) {
    return place.function;
  }
  if (!place.function.empty()) {
    return base::simplify_name(place.function, 0);
  }
  if (place.module.empty()) {
    return "(unknown)";
  }
  return fmt::format("{}+{:#x}", without_folders(place.module), place.module_offset);
}

std::string describe(const Place& place) {
  std::string function = function_label(place);
  if (!place.file.empty()) {
    return place.line != 0
               ? fmt::format("{} ({}:{})", function, without_folders(place.file), place.line)
               : fmt::format("{} ({})", function, without_folders(place.file));
  }
  if (!place.function.empty() && !place.module.empty()) {
    return fmt::format("{} ({})", function, without_folders(place.module));
  }
  return function;
}

std::string describe(const std::vector<Place>& stack) {
  std::string text;
  for (const Place& place : stack) {
    text.append(text.empty() ? "" : "\n").append(describe(place));
  }
  return text;
}

}  // namespace kernlap::analyze
