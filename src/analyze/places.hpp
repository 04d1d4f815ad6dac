// Turns the frames and stacks of a catalog into places in the host's code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/catalog.hpp"

namespace kernlap::analyze {

/// A frame as text, which means the same in every run. Whatever is unknown is empty or 0.
struct Place {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t module_offset = 0;  ///< kept only where the function has no name
  bool is_library = false;

  bool operator==(const Place&) const = default;
  [[nodiscard]] bool operator<(const Place& other) const;
};

/// The innermost frame of the user's own code, or else the innermost that is not kernlap's. 0 for
/// no stack.
model::Id call_site_frame(const model::Catalog& catalog, model::Id stack);

Place place_of(const model::Catalog& catalog, model::Id frame);

/// False for a frame that only says that nothing is known.
bool is_known_frame(const model::Catalog& catalog, model::Id frame);

/// All frames of a stack, the innermost first.
std::vector<Place> places_of(const model::Catalog& catalog, model::Id stack);

/// The function without its parameters, or else a text such as "libfoo.so+0x1a2b".
std::string function_label(const Place& place);

/// Returns "load_batch (train.py:41)", or as much of that as is known.
std::string describe(const Place& place);

/// A line of that sort for each frame of a stack.
std::string describe(const std::vector<Place>& stack);

}  // namespace kernlap::analyze
