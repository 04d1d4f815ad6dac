#include "import/foreign/open_ranges.hpp"

#include <algorithm>

#include "import/foreign/names.hpp"
#include "import/foreign/text.hpp"

namespace kernlap::imports {
namespace {

/// Deeper frames are left out of a stack.
constexpr std::size_t max_stack_depth = 1024;

}  // namespace

model::Id StackNamer::call(model::Id caller, Text frame) {
  const auto [known, is_new] = frames_.try_emplace(frame);
  if (is_new) {
    known->second = python_frame(texts_[frame], builder_);
  }
  return builder_.stack(caller, known->second);
}

model::Id StackNamer::whole_stack(Text frames) {
  const auto [known, is_new] = whole_stacks_.try_emplace(frames, 0);
  std::string_view rest = is_new ? texts_[frames] : "";
  for (std::size_t depth = 0; !rest.empty() && depth < max_stack_depth; ++depth) {
    const std::size_t separator = rest.rfind(';');
    const std::string_view outermost = trimmed(rest.substr(separator + 1));
    if (!outermost.empty()) {
      known->second = builder_.stack(known->second, python_frame(outermost, builder_));
    }
    rest = rest.substr(0, separator == std::string_view::npos ? 0 : separator);
  }
  return known->second;
}

void OpenRanges::advance_to(const GatheredEvent& event, std::int64_t tick_ns) {
  // An event that begins inside a range may end a little after it, because the two ends were
  // rounded, or read from different clocks. One that lies mostly outside only follows the range.
  const auto is_over = [&](std::int64_t end_ns) {
    if (event.end_ns <= end_ns) {
      return false;
    }
    const std::int64_t inside_ns = end_ns - event.begin_ns;
    return inside_ns <= 0 || event.end_ns - end_ns > std::max(inside_ns, tick_ns);
  };
  while (!ranges_.empty() && is_over(ranges_.back().end_ns)) {
    ranges_.pop_back();
  }
  while (!frames_.empty() && is_over(frames_.back().end_ns)) {
    frames_.pop_back();
  }
  stacks_.resize(std::min(stacks_.size(), frames_.size()));
}

void OpenRanges::open_range(std::int64_t end_ns, model::Id zone, Text stack) {
  if (ranges_.size() < model::max_zone_depth) {
    const Text inherited = ranges_.empty() ? 0 : ranges_.back().stack;
    ranges_.push_back({end_ns, zone, stack != 0 ? stack : inherited});
  }
}

void OpenRanges::open_frame(std::int64_t end_ns, Text frame) {
  frames_.push_back({end_ns, frame});
}

model::Id OpenRanges::zone_at(std::int64_t time_ns) const {
  const auto innermost =
      std::find_if(ranges_.rbegin(), ranges_.rend(),
                   [&](const OpenRange& range) { return range.end_ns > time_ns; });
  return innermost != ranges_.rend() ? innermost->zone : 0;
}

model::Id OpenRanges::stack(StackNamer& namer) {
  if (frames_.empty()) {
    return ranges_.empty() ? 0 : namer.whole_stack(ranges_.back().stack);
  }
  while (stacks_.size() < std::min(frames_.size(), max_stack_depth)) {
    stacks_.push_back(
        namer.call(stacks_.empty() ? 0 : stacks_.back(), frames_[stacks_.size()].text));
  }
  return stacks_.back();
}

}  // namespace kernlap::imports
