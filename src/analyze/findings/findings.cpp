#include "analyze/findings/findings.hpp"

#include <algorithm>

#include "analyze/findings/rules.hpp"

namespace kernlap::analyze {
namespace {

bool is_worth_checking(const Review& review, const Row& kernel) {
  const EventTotals& totals = kernel.totals;
  const bool stands_for_many = (totals.site.flags & EventTotals::overflow) != 0;
  // A collective takes as long as the other ranks make it wait, and is small on purpose.
  const bool is_collective = (totals.site.flags & model::Site::collective) != 0;
  return totals.duration.count != 0 && kernel.device_id && !stands_for_many && !is_collective &&
         review.matters(real(totals.duration.total_ns) + real(totals.first_lead_ns));
}

template <class WantedRule, class... Subject>
void apply_rules(Review& review, const Subject&... subject) {
  for (const Rule& rule : rules) {
    if (const WantedRule* check = std::get_if<WantedRule>(&rule)) {
      (*check)(review, subject...);
    }
  }
}

}  // namespace

std::vector<Finding> find_faults(const TraceSummary& summary) {
  Review review(summary);
  apply_rules<RunRule>(review);
  for (const Row& kernel : summary.kernels) {
    if (is_worth_checking(review, kernel)) {
      review.turn_to_kernel(kernel.name);
      apply_rules<KernelRule>(review, kernel);
    }
  }
  review.turn_to_kernel({});
  check_mostly_idle(review);
  constexpr std::size_t max_findings = 5;
  std::vector<Finding> findings = review.findings();
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return finding.expected_gain_ns.value_or(finding.gain_ns);
  });
  findings.resize(std::min(findings.size(), max_findings));
  return findings;
}

}  // namespace kernlap::analyze
