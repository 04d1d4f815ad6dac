#include "collect/stack_table.hpp"

#include <ranges>
#include <utility>

#include "model/library_frames.hpp"

namespace kernlap::collect {

std::vector<model::Id> StackTable::name_frames(const base::ModuleFile& module,
                                               std::uint64_t address, std::uint64_t shown_address) {
  const std::vector<SourcePlace> places =
      symbolizer != nullptr ? symbolizer->places_at(module, address) : std::vector<SourcePlace>(1);
  std::vector<model::Id> frames;
  frames.reserve(places.size());
  for (const SourcePlace& place : places) {
    const bool is_library = model::is_library_frame(place.function, place.file, module.path);
    // An offset makes a frame of each instruction, so it is kept only where it tells the user more.
    const bool is_named_well = place.line != 0 || (is_library && !place.function.empty());
    frames.push_back(catalog_.frame({.function = name_if_any(place.function),
                                     .file = name_if_any(place.file),
                                     .line = place.line,
                                     .module = name_if_any(module.path),
                                     .module_offset = is_named_well ? 0 : shown_address,
                                     .is_library = is_library}));
  }
  return frames;
}

model::Id StackTable::with_native_frame(model::Id caller, const base::ModuleFile& module,
                                        std::uint64_t address, std::uint64_t shown_address) {
  const auto [entry, is_new] = native_frames_[module].try_emplace(address);
  if (is_new) {
    entry->second = name_frames(module, address, shown_address);
  }
  for (const model::Id frame : entry->second) {
    caller = catalog_.stack(caller, frame);
  }
  return caller;
}

model::Id StackTable::with_python_frame(model::Id caller, const SourcePlace& place) {
  const auto [entry, is_new] = python_frames_.try_emplace(place);
  if (is_new) {
    entry->second =
        catalog_.frame({.function = name_if_any(place.function),
                        .file = name_if_any(place.file),
                        .line = place.line,
                        .is_library = model::is_library_frame(place.function, place.file, "")});
  }
  return catalog_.stack(caller, entry->second);
}

model::Id StackTable::with_unknown_frame(model::Id caller) {
  return catalog_.stack(caller,
                        catalog_.frame({.module = catalog_.name("[unknown]"), .is_library = true}));
}

model::Id StackTable::of_sample(const SampledStack& frames) {
  model::Id stack = 0;
  bool was_in_agent = false;
  for (const auto& frame : std::views::reverse(frames)) {
    const bool is_in_agent =
        frame.module != nullptr && model::is_kernlap_module(frame.module->path);
    // Its functions mean nothing to the user, so one frame stands for them all.
    if (std::exchange(was_in_agent, is_in_agent) && is_in_agent) {
      continue;
    }
    if (is_in_agent) {
      stack = catalog_.stack(stack, catalog_.frame({.function = catalog_.name("[kernlap]"),
                                                    .module = catalog_.name(frame.module->path),
                                                    .is_library = true}));
    } else if (frame.module != nullptr) {
      stack = with_native_frame(stack, *frame.module, frame.address, frame.shown_address);
    } else {
      stack = frame.python != nullptr ? with_python_frame(stack, *frame.python)
                                      : with_unknown_frame(stack);
    }
  }
  return stack;
}

}  // namespace kernlap::collect
