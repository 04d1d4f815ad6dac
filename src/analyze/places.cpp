#include "analyze/places.hpp"

#include <fmt/core.h>

#include <string_view>
#include <tuple>

#include "base/text/names.hpp"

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

}  // namespace

bool Place::operator<(const Place& other) const {
  return std::tie(line, function, file, module, module_offset, is_library) <
         std::tie(other.line, other.function, other.file, other.module, other.module_offset,
                  other.is_library);
}

model::Id call_site_frame(const model::Catalog& catalog, model::Id stack) {
  for (model::Id link = stack; link != 0; link = caller_of_stack(catalog, link)) {
    const model::Id frame = catalog.stacks[link].frame;
    if (!catalog.frames[frame].is_library) {
      return frame;
    }
  }
  return catalog.stacks[stack].frame;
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

std::vector<Place> places_of(const model::Catalog& catalog, model::Id stack) {
  std::vector<Place> places;
  for (; stack != 0; stack = caller_of_stack(catalog, stack)) {
    places.push_back(place_of(catalog, catalog.stacks[stack].frame));
  }
  return places;
}

std::string function_label(const Place& place) {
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
