#include "analyze/steps.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <tuple>

#include "analyze/totals/distribution.hpp"

namespace kernlap::analyze {
namespace {

/// The zones whose names differ only in their numbers.
struct ZoneFamily {
  std::uint64_t count = 0;
  std::int64_t device_ns = 0;
  std::size_t depth = 0;  ///< of the outermost
};

/// How sure it is that a family marks steps, from the least to the most.
enum class StepEvidence : std::uint8_t { none, repeats, loop_word, step_word, profiler };

constexpr auto step_words = std::to_array<std::string_view>({"step", "iteration", "iter"});
constexpr auto loop_words = std::to_array<std::string_view>({"batch", "frame", "epoch"});

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  }
  return lower;
}

StepEvidence evidence_for(std::string_view name, const ZoneFamily& family, std::int64_t device_ns) {
  const std::string lower = in_lower_case(name);
  if (lower == "profilerstep") {
    return StepEvidence::profiler;
  }
  const auto holds = [&](double share) {
    return family.device_ns > 0 &&
           static_cast<double>(family.device_ns) >= share * static_cast<double>(device_ns);
  };
  // A name such as "optimizer.step" or "load_batch" is only a part of a step, so a name that merely
  // ends in the word must also hold most of the work.
  const auto is_named_by = [&](std::string_view word) {
    return family.count >= 2 && (lower == word || (lower.ends_with(word) && holds(0.5)));
  };
  if (std::ranges::any_of(step_words, is_named_by)) {
    return StepEvidence::step_word;
  }
  if (std::ranges::any_of(loop_words, is_named_by)) {
    return StepEvidence::loop_word;
  }
  // A name such as "Executor::Process" is a function of a framework, which a step calls many times.
  const bool is_function = name.find("::") != std::string_view::npos;
  return family.count >= 3 && holds(0.9) && !is_function ? StepEvidence::repeats
                                                         : StepEvidence::none;
}

}  // namespace

std::string_view without_step_number(std::string_view name) {
  // An offloaded region is named by its function and line, and that number tells regions apart.
  if (name.starts_with("target ") || name.starts_with("copy to ")) {
    return name;
  }
  const std::size_t last_other = name.find_last_not_of("0123456789");
  if (last_other == std::string_view::npos || last_other + 1 == name.size()) {
    return name;
  }
  const std::size_t last_kept = name.find_last_not_of("#_-:= ", last_other);
  return last_kept == std::string_view::npos ? name : name.substr(0, last_kept + 1);
}

std::optional<std::string> find_step_name(std::span<const StepCandidate> zones,
                                          std::int64_t device_ns) {
  std::map<std::string_view, ZoneFamily> families;
  for (const StepCandidate& zone : zones) {
    if (zone.is_operator || zone.count == 0) {
      continue;
    }
    const std::string_view name = without_step_number(zone.name);
    std::size_t depth = 0;
    bool is_inside_namesake = false;
    for (auto outer = zone.parent; outer && !is_inside_namesake; outer = zones[*outer].parent) {
      is_inside_namesake = without_step_number(zones[*outer].name) == name;
      ++depth;
    }
    if (!is_inside_namesake) {
      ZoneFamily& family = families.try_emplace(name, ZoneFamily{.depth = depth}).first->second;
      family.count += zone.count;
      add_to(family.device_ns, zone.device_ns);
      family.depth = std::min(family.depth, depth);
    }
  }
  std::optional<std::string> best;
  std::tuple<StepEvidence, std::int64_t, std::int64_t> best_rank{};
  for (const auto& [name, family] : families) {
    const StepEvidence evidence = evidence_for(name, family, device_ns);
    const std::tuple rank(evidence, family.device_ns, -static_cast<std::int64_t>(family.depth));
    if (evidence != StepEvidence::none && rank > best_rank) {
      best = std::string(name);
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace kernlap::analyze
