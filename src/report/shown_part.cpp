#include "report/shown_part.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text/units.hpp"

namespace kernlap::report {
namespace {

std::string describe_shown_time(const analyze::TraceSummary& summary) {
  using base::format_time;
  std::optional<analyze::Stretch> shown;
  bool has_pauses = false;
  for (const analyze::RunRow& run : summary.runs) {
    if (run.split.wall_ns() == 0) {
      continue;
    }
    shown = {std::min(run.shown.begin_ns, shown.value_or(run.shown).begin_ns),
             std::max(run.shown.end_ns, shown.value_or(run.shown).end_ns)};
    const double length_ns =
        static_cast<double>(run.shown.end_ns) - static_cast<double>(run.shown.begin_ns);
    has_pauses = has_pauses || length_ns > static_cast<double>(run.split.wall_ns());
  }
  const std::string rest = format_time(summary.split.unrecorded_ns);
  if (!shown) {
    return fmt::format("nothing. All {} of the run were unrecorded or outside the window.", rest);
  }
  return fmt::format(
      "from {} to {} after the start{}. The other {}{} were unrecorded or outside the window, and "
      "are no part of the wall time.",
      format_time(shown->begin_ns), format_time(shown->end_ns),
      has_pauses ? ", without the pauses" : "", rest, summary.runs.size() > 1 ? " a run" : "");
}

}  // namespace

std::string describe_shown_part(const analyze::TraceSummary& summary) {
  std::vector<std::string> sentences;
  if (summary.split.unrecorded_ns != 0) {
    sentences.push_back(describe_shown_time(summary));
  } else if (summary.partial) {
    sentences.emplace_back(summary.has_unmarked_gaps ? "what was recorded."
                                                     : "what the filter admits.");
  }
  if (const std::uint64_t hidden = summary.hidden_launches + summary.hidden_transfers) {
    sentences.push_back(
        fmt::format("{} in no row, but in the busy time.",
                    base::counted(hidden, "hidden command is", "hidden commands are")));
  }
  if (summary.has_unmarked_gaps) {
    sentences.emplace_back("The trace does not say when it left something out, if it did.");
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

void add_shown_part(Document& document, const analyze::TraceSummary& summary) {
  if (const std::string text = describe_shown_part(summary); !text.empty()) {
    document.emplace_back(Paragraph{.text = text, .label = "Part shown:", .topic = "scope"});
  }
}

}  // namespace kernlap::report
