// What the rules of findings share: the summary, what can be trusted in it, and what was found.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::analyze {

/// Rules compute in doubles, because sums and products of times from a file could overflow.
constexpr double real(auto number) {
  return static_cast<double>(number);
}

/// A count that was computed as a double, as text.
std::string format_real_count(double count);
/// The name of a kernel or a zone, short enough for a sentence.
std::string quoted_name(const std::string& name);
/// " in load (main.cpp:41)", or nothing where the place is unknown.
std::string in_place(const std::optional<Place>& place);
/// ", longest in load (main.cpp:41)", after a count or a time that other lines may share.
std::string longest_in_place(const std::optional<Place>& place);
/// "load (main.cpp:41)", or a range's name in quotes.
std::string name_of_culprit(const Culprit& culprit);
/// Sentences on the culprit's line, what it was in and who called it, after a space. It may be
/// empty.
std::string circumstances_of(const Culprit& culprit);

class Review {
 public:
  explicit Review(const TraceSummary& summary);

  [[nodiscard]] const TraceSummary& summary() const { return summary_; }
  [[nodiscard]] double wall_ns() const { return real(summary_.split.wall_ns()); }
  /// Turns a sum over all runs into its mean for one run.
  [[nodiscard]] double per_run(double sum) const;
  /// Time in which kernels ran cannot be won by making calls cheaper, however long those blocked.
  [[nodiscard]] double time_without_kernels_ns() const;

  [[nodiscard]] const Trial& trial(Change change) const { return summary_.causes.trials[change]; }
  /// The idle time with this cause, as the mean over the devices.
  [[nodiscard]] double idle_ns(IdleCause cause) const;
  /// The wall time without the start-up and the exit.
  [[nodiscard]] double working_ns() const;
  /// "62.0% of the run".
  [[nodiscard]] std::string share_of_run(double ns) const;

  /// Whether commands were lost. One that is lost may have been long, so even one counts.
  [[nodiscard]] bool lacks_commands() const { return lacks_commands_; }
  /// Where commands are missing or have no time, the device only seems idle.
  [[nodiscard]] bool knows_idle_time() const;
  /// A rule that weighs some commands against all the others needs to see them all.
  [[nodiscard]] bool sees_all_commands() const;

  /// Makes the findings that follow ones about this kernel, or about none if the name is empty.
  void turn_to_kernel(std::string name) { kernel_ = std::move(name); }

  /// Whether a gain is worth a finding. Below a tenth of the run, a change is hard to even measure.
  [[nodiscard]] bool matters(double gain_ns) const;
  /// Adds a finding if its gain, in one run, matters. Of each code, the largest gain is kept.
  void add(std::string_view code, double gain_ns, std::string evidence, std::string_view advice);
  /// The same with the trial's prediction and place. Where the replay shows that hardly anything
  /// would be gained, there is no finding.
  void add(std::string_view code, double gain_ns, std::string evidence, std::string_view advice,
           const Trial& trial);
  /// Adds a finding whatever its gain.
  void insist(Finding finding);
  /// Whether an earlier rule has made this finding.
  [[nodiscard]] bool has(std::string_view code) const;
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  /// Whether so few commands, against all launches, cannot mislead a rule.
  [[nodiscard]] bool are_few(std::uint64_t commands) const;

  const TraceSummary& summary_;
  bool lacks_commands_;
  std::string kernel_;
  std::vector<Finding> findings_;
};

/// Adds up `term(totals)` over rows. `term` may be a member of EventTotals.
double sum_of(const std::vector<Row>& rows, auto term) {
  double sum = 0;
  for (const Row& row : rows) {
    sum += real(std::invoke(term, row.totals));
  }
  return sum;
}

}  // namespace kernlap::analyze
