#include "bench/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/clock.hpp"
#include "base/text/names.hpp"
#include "compare/statistics.hpp"

namespace kernlap::bench {
namespace {

using compare::median_of;

/// Each for one call.
struct Measurement {
  double ns = 0;
  double host_ns = 0;
  std::map<std::string, double> kernels_ns;
};

/// The device's own stamps leave the launch latency out, so no stream is ever held back, and code
/// that synchronises cannot deadlock.
class Sampler {
 public:
  Sampler(Device& device, bool is_cold, const std::function<void()>& call)
      : device_(device), is_cold_(is_cold), call_(call) {
    if (device.has_captured_kernels) {
      kernels_.emplace(KernelInstrument::Report::durations, kernlap::detail::CaptureIsSetUp());
    }
  }

  Measurement take(std::uint64_t calls) {
    if (is_cold_) {
      device_.flush_cache();
    }
    if (is_cold_ || taken_ == 0) {
      device_.mark().synchronize();
    }
    if (kernels_) {
      kernels_->start();
    }
    // The first call may launch kernels that later ones do not, so the second decides too.
    const bool is_settled = taken_ >= 2;
    const Marker begin = kernels_ && is_settled ? Marker() : device_.mark();
    const std::int64_t began_ns = base::monotonic_ns();
    for (std::uint64_t count = 0; count < calls; ++count) {
      call_();
    }
    const Marker end = device_.mark();
    end.synchronize();
    const auto each = [&](std::int64_t ns) {
      return static_cast<double>(ns) / static_cast<double>(calls);
    };
    Measurement sample{.host_ns = each(base::monotonic_ns() - began_ns)};
    for (const KernelLaunch& launch : launches()) {
      const std::optional<Duration> time = launch.duration();
      if (!time) {
        throw Error(fmt::format("a launch of {} is {}, and has no time",
                                base::bare_name(launch.name), launch.status));
      }
      sample.ns += each(time->count());
      sample.kernels_ns[launch.name] += each(time->count());
    }
    if (sample.kernels_ns.empty() && !is_settled) {
      kernels_.reset();
    }
    ++taken_;
    sample.ns = kernels_ ? sample.ns : each((end - begin).count());
    return sample;
  }

  [[nodiscard]] bool uses_markers() const { return !kernels_ && !device_.runs_in_the_call; }

 private:
  std::vector<KernelLaunch> launches() {
    if (!kernels_) {
      return {};
    }
    kernels_->stop();
    try {
      return kernels_->launches();
    } catch (const Error&) {
      if (taken_ != 0) {
        throw;
      }
      return {};  // nothing is captured here, and markers take over
    }
  }

  Device& device_;
  bool is_cold_;
  const std::function<void()>& call_;
  std::optional<KernelInstrument> kernels_;
  std::uint64_t taken_ = 0;
};

/// Calls until the times stop falling, and returns how many calls make a good sample.
std::uint64_t warm_up(Sampler& sampler, const Device& device, const SamplingRules& rules,
                      std::int64_t until_ns) {
  std::uint64_t calls = 1;
  double before_ns = HUGE_VAL;
  while (base::monotonic_ns() < until_ns) {
    std::vector<double> times;
    std::vector<double> host_times;
    do {
      const Measurement sample = sampler.take(calls);
      times.push_back(sample.ns);
      host_times.push_back(sample.host_ns);
    } while (times.size() < 5 && base::monotonic_ns() < until_ns);
    // Long enough to keep the device busy and to dwarf its clock's steps, but no longer than 10 ms.
    const double wanted_ns = std::max(1e5, 200.0 * static_cast<double>(device.resolution_ns));
    const double ideal = std::min({wanted_ns / std::max(median_of(times), 0.1),
                                   1e7 / std::max(median_of(host_times), 0.1),
                                   device.runs_in_the_call ? 1e7 : 256.0});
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

bool is_precise(const std::vector<double>& samples, double precision) {
  const std::optional<compare::ConfidenceInterval> interval = compare::median_interval(samples);
  const double median = median_of(samples);
  return interval &&
         std::max(interval->high - median, median - interval->low) <= precision * median;
}

void add_notes(compare::BenchResult& result, const Device& device, bool uses_markers) {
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
      20.0 * static_cast<double>(device.resolution_ns)) {
    result.notes.emplace_back("it is too short for the clock's resolution");
  }
  if (uses_markers) {
    result.notes.emplace_back(
        "no kernel was captured, so it was timed between markers, with the gaps between its "
        "launches");
  }
}

}  // namespace

std::vector<compare::BenchResult> sample(Device& device, const SamplingRules& rules,
                                         const compare::BenchResult& blank,
                                         const std::function<void()>& call,
                                         const std::function<void()>& after_first) {
  Sampler sampler(device, rules.is_cold, call);
  compare::BenchResult whole = blank;
  const double first_call_ns = sampler.take(1).host_ns;
  if (after_first) {
    after_first();
  }
  const std::int64_t began_ns = base::monotonic_ns();
  whole.is_cold = rules.is_cold;
  whole.batch = warm_up(sampler, device, rules, began_ns + (rules.time_limit_ns / 4));

  std::vector<double> host_samples;
  std::map<std::string, std::vector<double>> kernel_samples;
  // Looking after every sample would stop on luck, and make the interval too narrow.
  for (std::size_t next_look = 30; whole.stopped_by.empty();) {
    const Measurement taken = sampler.take(whole.batch);
    whole.samples_ns.push_back(taken.ns);
    host_samples.push_back(taken.host_ns);
    for (const auto& [name, ns] : taken.kernels_ns) {
      kernel_samples[name].push_back(ns);
    }
    if (whole.samples_ns.size() == next_look) {
      next_look *= 2;
      whole.stopped_by = is_precise(whole.samples_ns, rules.precision) ? "precision" : "";
    } else if (base::monotonic_ns() - began_ns >= rules.time_limit_ns) {
      whole.stopped_by = "time limit";
    }
  }

  std::vector results(kernel_samples.size() > 1 ? kernel_samples.size() + 1 : 1, whole);
  results[0].first_call_ns = first_call_ns;
  results[0].host_ns = median_of(host_samples);
  add_notes(results[0], device, sampler.uses_markers());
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
