#include "analyze/causes/api_lines.hpp"

#include <algorithm>

#include "analyze/places.hpp"
#include "model/library_frames.hpp"

namespace kernlap::analyze {

ApiLines::ApiLines(const model::Catalog& catalog, const model::Batch& events) : catalog_(catalog) {
  std::set<model::Id> stacks;
  for (const model::Site& site : events.sites) {
    if (site.kind != model::Kind::host_sample && site.kind != model::Kind::range &&
        site.stack != 0 && stacks.insert(site.stack).second) {
      add_callees(site.stack, lines_[line_of(site.stack)]);
    }
  }
}

ApiLines::LineKey ApiLines::line_of(model::Id stack) const {
  const model::Id frame = call_site_frame(catalog_, stack);
  const model::Frame& entry = catalog_.frames[frame];
  return {entry.function, entry.file, entry.line, entry.line != 0 ? 0 : frame};
}

void ApiLines::add_callees(model::Id stack, Callees& callees) const {
  const model::Id site_frame = call_site_frame(catalog_, stack);
  model::Id python_callee = 0;
  for (; stack != 0 && catalog_.stacks[stack].frame != site_frame;
       stack = std::min(catalog_.stacks[stack].caller, stack - 1)) {
    const model::Id frame = catalog_.stacks[stack].frame;
    const model::Frame& entry = catalog_.frames[frame];
    if (catalog_.names[entry.file].ends_with(".py")) {
      python_callee = entry.function;
      continue;
    }
    const bool is_beside_site = entry.module == catalog_.frames[site_frame].module;
    callees.native.emplace(entry.module, is_beside_site ? entry.function : 0);
    if (!is_known_frame(catalog_, frame) ||
        model::is_device_api_module(catalog_.names[entry.module])) {
      callees.has_api_or_unknown_frame = true;
    }
  }
  callees.python.insert(python_callee);
}

bool ApiLines::is_in_api_call(model::Id stack) const {
  const auto line = lines_.find(line_of(stack));
  if (line == lines_.end()) {
    return false;
  }
  const Callees& recorded = line->second;
  Callees sampled;
  add_callees(stack, sampled);
  if (const model::Id python_callee = *sampled.python.begin(); python_callee != 0) {
    return recorded.python.contains(python_callee);
  }
  // A sample of running Python may lack its native frames, and so does not show what was called.
  const bool is_native_site = catalog_.frames[call_site_frame(catalog_, stack)].module != 0;
  if (!is_native_site && sampled.native.empty()) {
    return recorded.python.contains(0);
  }
  return sampled.has_api_or_unknown_frame ||
         std::ranges::any_of(sampled.native,
                             [&](const auto& callee) { return recorded.native.contains(callee); });
}

bool ApiLines::is_in_driver_or_loader(model::Id stack) const {
  return std::ranges::any_of(places_of(catalog_, stack), [](const Place& place) {
    return model::is_device_api_module(place.module) ||
           place.module.find("/ld-linux") != std::string::npos ||
           place.file.starts_with("<frozen importlib");
  });
}

}  // namespace kernlap::analyze
