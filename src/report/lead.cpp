#include "report/lead.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/text/escaping.hpp"
#include "base/text/units.hpp"

namespace kernlap::report {
namespace {

using analyze::TraceSummary;

/// Each ends the words "stood idle mainly", in the order of analyze::IdleCause. "unknown" has none.
constexpr std::array<const char*, analyze::idle_cause_names.size() - 1> idle_cause_phrases{
    "before the program's first command",    "while device code was being built",
    "while the host was doing other things", "between the host's waits and its next launches",
    "while one queue waited for another",    "while commands were on their way to it",
    "after the program's last command"};

/// The cause that has the most idle time of all devices together, unless that is unknown.
std::optional<analyze::IdleCause> main_idle_cause(const TraceSummary& summary) {
  analyze::IdleLedger sums;
  for (const analyze::DeviceRow& device : summary.devices) {
    for (std::size_t cause = 0; device.idle && cause < sums.values.size(); ++cause) {
      analyze::add_to(sums.values.at(cause), device.idle->values.at(cause));
    }
  }
  const auto cause =
      static_cast<analyze::IdleCause>(std::ranges::max_element(sums.values) - sums.values.begin());
  return cause != analyze::IdleCause::unknown && sums[cause] > 0 ? std::optional(cause)
                                                                 : std::nullopt;
}

std::string describe_busy_time(const TraceSummary& summary) {
  const auto devices = std::ranges::count_if(
      summary.devices, [](const analyze::DeviceRow& device) { return device.busy_ns.has_value(); });
  if (devices == 0) {
    return "No work on a device was timed.";
  }
  const analyze::WallSplit& split = summary.split;
  const auto busy_ns = static_cast<double>(split.kernels_ns + split.transfers_ns);
  const auto wall_ns = static_cast<double>(split.wall_ns());
  const char* one_of_several = summary.runs.size() > 1 ? "On average, a device" : "Some device";
  std::string text = fmt::format(
      "{} was busy for {}{} of the {}", devices == 1 ? "The device" : one_of_several,
      summary.has_unmarked_gaps ? "at least " : "", base::format_share(busy_ns, wall_ns),
      split.unrecorded_ns == 0 ? "run" : "part shown");
  const std::optional<analyze::IdleCause> cause = main_idle_cause(summary);
  if (cause && busy_ns < 0.8 * wall_ns) {
    text += fmt::format(", and stood idle mainly {}",
                        idle_cause_phrases.at(static_cast<std::size_t>(*cause)));
  }
  return text + '.';
}

/// A kernel's rows count together, be they of several devices, builds or groups.
std::string describe_longest_kernel(const TraceSummary& summary,
                                    const std::vector<std::string>& labels) {
  struct Sum {
    std::string_view label;
    double total_ns = 0;
    std::uint64_t timed = 0;
  };
  std::map<std::string_view, Sum> by_name;
  double all_ns = 0;
  for (std::size_t index = 0; index < summary.kernels.size(); ++index) {
    const analyze::Row& row = summary.kernels[index];
    Sum& sum = by_name.try_emplace(row.name, Sum{labels[index]}).first->second;
    if (sum.label != labels[index]) {
      sum.label = sum.label.substr(0, sum.label.find(" ["));
    }
    sum.total_ns += static_cast<double>(row.totals.duration.total_ns);
    sum.timed += row.totals.duration.count;
    all_ns += static_cast<double>(row.totals.duration.total_ns);
  }
  if (all_ns == 0) {
    return "";
  }
  const Sum& longest = std::ranges::max_element(by_name, {}, [](const auto& entry) {
                         return entry.second.total_ns;
                       })->second;
  return fmt::format(
      R"( The longest kernel is "{}", with {} of the {}kernels' time: {} in {}.)",
      base::fit_to_width(base::printable(longest.label), 84),
      base::format_share(longest.total_ns, all_ns), summary.hidden_launches != 0 ? "shown " : "",
      base::format_time(longest.total_ns), base::counted(longest.timed, "launch", "launches"));
}

}  // namespace

void add_lead(Document& document, const TraceSummary& summary,
              const std::vector<std::string>& kernel_labels) {
  // Beside a finding, a kernel that is little of the run would only lead the reader astray.
  const bool kernels_matter =
      summary.findings.empty() || summary.split.kernels_ns >= summary.split.wall_ns() / 5;
  document.emplace_back(
      Paragraph{.text = describe_busy_time(summary) +
                        (kernels_matter ? describe_longest_kernel(summary, kernel_labels) : ""),
                .label = "In short:",
                .topic = "lead"});
}

}  // namespace kernlap::report
