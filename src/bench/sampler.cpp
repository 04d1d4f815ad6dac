#include "bench/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/clock.hpp"
#include "base/text/names.hpp"
#include "base/text/units.hpp"
#include "bench/sample_taker.hpp"
#include "compare/statistics.hpp"

namespace kernlap::bench {
namespace {

using compare::median_of;

/// A step that is slow now and then, as one that saves every hundredth time, needs this many calls
/// to show itself. A tenth of the time limit is the most that is spent on them.
constexpr std::uint64_t least_calls = 200;
/// How well the mean of uneven calls must be known. It converges far more slowly than a median.
constexpr double precision_of_mean = 0.05;

double mean_of_samples(const std::vector<double>& samples) {
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

/// The samples that took over twice the median.
struct SlowSamples {
  explicit SlowSamples(const std::vector<double>& samples) {
    const double median = median_of(samples);
    double excess = 0;
    for (const double sample : samples) {
      if (sample > 2 * median) {
        ++count;
        excess += sample - median;
      }
    }
    share_of_time = count != 0 ? excess / std::accumulate(samples.begin(), samples.end(), 0.0) : 0;
  }

  /// One alone may be a hiccup of the machine.
  [[nodiscard]] bool matter() const { return count >= 2 && share_of_time > 0.1; }

  std::size_t count = 0;
  double share_of_time = 0;
};

bool is_mean_precise(const std::vector<double>& samples, double precision) {
  const double mean = mean_of_samples(samples);
  double squares = 0;
  for (const double sample : samples) {
    squares += (sample - mean) * (sample - mean);
  }
  const auto count = static_cast<double>(samples.size());
  return 1.96 * std::sqrt(squares / (count * (count - 1))) <= precision * mean;
}

bool is_known_well_enough(const compare::BenchResult& result, const SamplingRules& rules,
                          std::int64_t spent_ns) {
  const std::vector<double>& samples = result.samples_ns;
  if (samples.size() * result.batch < least_calls && spent_ns < rules.time_limit_ns / 10) {
    return false;
  }
  return is_precise(samples, rules.precision) &&
         (!SlowSamples(samples).matter() ||
          is_mean_precise(samples, std::max(rules.precision, precision_of_mean)));
}

/// Calls until the times stop falling, and returns how many calls make a good sample.
std::uint64_t warm_up(SampleTaker& taker, const std::function<void()>& call, const Device& device,
                      const SamplingRules& rules, std::int64_t until_ns) {
  std::uint64_t calls = 1;
  double before_ns = HUGE_VAL;
  while (base::monotonic_ns() < until_ns) {
    std::vector<double> times;
    std::vector<double> host_times;
    do {
      const CallTimes sample = taker.take(call, calls);
      times.push_back(sample.ns);
      host_times.push_back(sample.host_ns);
    } while (times.size() < 5 && base::monotonic_ns() < until_ns);
    const double ideal = ideal_batch(median_of(times), median_of(host_times), device.resolution_ns,
                                     device.runs_in_the_call);
    if (!rules.is_cold && ideal > 2 * static_cast<double>(calls)) {
      calls = static_cast<std::uint64_t>(std::min(ideal, 100.0 * static_cast<double>(calls)));
      before_ns = HUGE_VAL;
    } else if (median_of(times) >= 0.98 * before_ns) {
      break;
    } else {
      before_ns = median_of(times);
    }
  }
  return calls;
}

using KernelSamples = std::map<std::string, std::vector<double>>;

void note_kernels(compare::BenchResult& whole, const KernelSamples& kernels,
                  std::uint64_t foreign_launches) {
  for (const auto& [name, samples] : kernels) {
    if (samples.size() < whole.samples_ns.size()) {
      whole.notes.push_back(
          fmt::format("{} ran in only {} of {} samples; on average it adds {} to a call",
                      base::bare_name(name), samples.size(), whole.samples_ns.size(),
                      base::format_time(std::accumulate(samples.begin(), samples.end(), 0.0) /
                                        static_cast<double>(whole.samples_ns.size()))));
    }
  }
  if (foreign_launches != 0) {
    whole.notes.push_back(
        fmt::format("other threads made {} on other queues meanwhile, which are not in its time",
                    base::counted(foreign_launches, "launch", "launches")));
  }
}

}  // namespace

double ideal_batch(double ns, double host_ns, std::int64_t resolution_ns, bool runs_in_the_call) {
  const double wanted_ns = std::max(1e5, 200.0 * static_cast<double>(resolution_ns));
  return std::min({wanted_ns / std::max(ns, 0.1), 1e7 / std::max(host_ns, 0.1),
                   runs_in_the_call ? 1e7 : 256.0});
}

bool is_precise(const std::vector<double>& samples, double precision) {
  const std::optional<compare::ConfidenceInterval> interval = compare::median_interval(samples);
  const double median = median_of(samples);
  return interval &&
         std::max(interval->high - median, median - interval->low) <= precision * median;
}

void add_notes(compare::BenchResult& result, std::int64_t resolution_ns, bool uses_markers) {
  const std::vector<double>& samples = result.samples_ns;
  const auto third = std::ssize(samples) / 3;
  const auto early = compare::median_interval({samples.begin(), samples.begin() + third});
  const auto late = compare::median_interval({samples.end() - third, samples.end()});
  if (early && late && early->low > 0 &&
      (late->low > 1.03 * early->high || early->low > 1.03 * late->high)) {
    const double change = ((late->low + late->high) / (early->low + early->high)) - 1;
    result.notes.push_back(
        fmt::format("its time drifted by {:+.0f}% while it was measured, as when {}; the interval "
                    "is too narrow",
                    100 * change, change > 0 ? "a device throttles" : "a device speeds up"));
  }
  if (median_of(samples) * static_cast<double>(result.batch) <
      20.0 * static_cast<double>(resolution_ns)) {
    result.notes.emplace_back("it is too short for the clock's resolution");
  }
  if (const SlowSamples slow(samples); slow.matter()) {
    result.notes.push_back(fmt::format(
        "its calls are uneven: {} of {} samples took over twice the median, up to {}, so the mean "
        "is {}",
        slow.count, samples.size(), base::format_time(std::ranges::max(samples)),
        base::format_time(mean_of_samples(samples))));
  }
  if (uses_markers) {
    result.notes.emplace_back(
        "no kernel was captured, so it was timed between markers, with the gaps between its "
        "launches");
  }
}

std::vector<compare::BenchResult> sample(Device& device, const SamplingRules& rules,
                                         const compare::BenchResult& blank,
                                         const std::function<void()>& call,
                                         const std::function<void()>& after_first) {
  SampleTaker taker(device, rules.is_cold);
  compare::BenchResult whole = blank;
  const double first_call_ns = taker.take(call, 1).host_ns;
  if (after_first) {
    after_first();
  }
  const std::int64_t began_ns = base::monotonic_ns();
  whole.is_cold = rules.is_cold;
  whole.batch = warm_up(taker, call, device, rules, began_ns + (rules.time_limit_ns / 4));

  std::vector<double> host_samples;
  KernelSamples kernel_samples;
  // Looking after every sample would stop on luck, and make the interval too narrow.
  for (std::size_t next_look = 30; whole.stopped_by.empty();) {
    const CallTimes taken = taker.take(call, whole.batch);
    whole.samples_ns.push_back(taken.ns);
    host_samples.push_back(taken.host_ns);
    for (const auto& [name, ns] : taken.kernels_ns) {
      kernel_samples[name].push_back(ns);
    }
    const std::int64_t spent_ns = base::monotonic_ns() - began_ns;
    if (whole.samples_ns.size() == next_look) {
      next_look *= 2;
      whole.stopped_by = is_known_well_enough(whole, rules, spent_ns) ? "precision" : "";
    } else if (spent_ns >= rules.time_limit_ns) {
      whole.stopped_by = "time limit";
    }
  }

  std::vector results(kernel_samples.size() > 1 ? kernel_samples.size() + 1 : 1, whole);
  results[0].first_call_ns = first_call_ns;
  results[0].host_ns = median_of(host_samples);
  add_notes(results[0], device.resolution_ns, taker.uses_markers());
  note_kernels(results[0], kernel_samples, taker.foreign_launches());
  auto kernel = kernel_samples.begin();
  for (auto part = results.begin() + 1; part != results.end(); ++part, ++kernel) {
    part->kernel = kernel->first;
    part->name += "/[" + kernel->first + ']';
    part->samples_ns = std::move(kernel->second);
    part->items = part->bytes = part->flops = std::nullopt;
  }
  return results;
}

}  // namespace kernlap::bench
