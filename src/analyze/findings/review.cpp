#include "analyze/findings/review.hpp"

#include <algorithm>

#include "analyze/warnings.hpp"
#include "base/text/names.hpp"
#include "base/text/units.hpp"

namespace kernlap::analyze {
namespace {

/// A double up to this converts safely to a 64-bit integer.
constexpr double largest_whole_number = 0x1p62;

}  // namespace

std::string format_real_count(double count) {
  return base::format_count(static_cast<std::uint64_t>(std::min(count, largest_whole_number)));
}

std::string quoted_name(const std::string& name) {
  const std::string bare = base::bare_name(name);
  return '"' + (bare.size() > 60 ? bare.substr(0, 57) + "..." : bare) + '"';
}

Review::Review(const TraceSummary& summary)
    : summary_(summary), lacks_commands_(has_lost_events(summary)) {}

double Review::per_run(double sum) const {
  return sum / real(std::max<std::size_t>(1, summary_.runs.size()));
}

double Review::time_without_kernels_ns() const {
  return wall_ns() - real(summary_.split.kernels_ns);
}

bool Review::are_few(std::uint64_t commands) const {
  return commands <= summary_.launches.timed / 100;
}

bool Review::knows_idle_time() const {
  return !summary_.has_unmarked_gaps && !lacks_commands_ && are_few(summary_.launches.suspect);
}

bool Review::sees_all_commands() const {
  return knows_idle_time() && are_few(summary_.hidden_launches + summary_.hidden_transfers);
}

bool Review::matters(double gain_ns) const {
  constexpr double least_gain_ns = 2e6;
  return gain_ns >= std::max(wall_ns() / 10, least_gain_ns);
}

void Review::add(std::string_view code, double gain_ns, std::string evidence,
                 std::string_view advice) {
  if (!matters(gain_ns)) {
    return;
  }
  Finding finding{
      .code = std::string(code),
      .evidence = std::move(evidence),
      .advice = std::string(advice),
      .gain_ns = static_cast<std::int64_t>(std::min({gain_ns, wall_ns(), largest_whole_number}))};
  const auto known = std::ranges::find(findings_, code, &Finding::code);
  if (known == findings_.end()) {
    findings_.push_back(std::move(finding));
  } else if (known->gain_ns < finding.gain_ns) {
    *known = std::move(finding);
  }
}

bool Review::has(std::string_view code) const {
  return std::ranges::find(findings_, code, &Finding::code) != findings_.end();
}

}  // namespace kernlap::analyze
