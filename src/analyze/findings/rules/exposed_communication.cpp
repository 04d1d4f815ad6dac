// Collectives run while the device computes nothing.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/findings/rules.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {

void check_exposed_communication(Review& review) {
  const TraceSummary& summary = review.summary();
  if (review.lacks_commands() || summary.participants.empty()) {
    return;
  }
  double exposed_ns = 0;
  double communication_ns = 0;
  for (const Participant& participant : summary.participants) {
    const double count = real(summary.participants.size());
    exposed_ns += real(participant.times.exposed_communication_ns) / count;
    communication_ns += real(participant.times.communication_ns) / count;
  }
  std::string evidence = fmt::format(
      "Communication is exposed: collectives ran for {} with no computation beside them, which is "
      "{} and {} of their time.",
      base::format_time(exposed_ns), review.share_of_run(exposed_ns),
      base::format_share(exposed_ns, communication_ns));
  const auto longest = std::ranges::find_if(summary.kernels, [](const Row& kernel) {
    return (kernel.totals.site.flags & model::Site::collective) != 0;
  });
  if (longest != summary.kernels.end()) {
    evidence += fmt::format(" The longest is {}.", quoted_name(longest->name));
    review.turn_to_kernel(longest->name);
  }
  review.add("exposed_communication", exposed_ns, std::move(evidence),
             "Start each collective earlier so that it overlaps computation, or send less. A "
             "collective's time includes its wait for the other ranks.");
  review.turn_to_kernel({});
}

}  // namespace kernlap::analyze
