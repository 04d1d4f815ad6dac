#include "bench/tuning/race.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "bench/sampler.hpp"
#include "compare/statistics.hpp"

namespace kernlap::bench::tuning {
namespace {

using compare::median_of;

/// Noise only adds time, so a variant is judged by its least. It is a clear loser if that is this
/// many times the best, after one sample, after two, and after more.
constexpr std::array loser_factors{2.0, 1.5, 1.25};
constexpr std::size_t screening_samples = 7;
/// A device that was idle takes a moment to reach its speed, so no verdict comes sooner than this.
constexpr double least_screening_ns = 5e6;
constexpr std::size_t most_finalists = 24;

double least_time(const Variant* variant) {
  return std::ranges::min(variant->samples_ns);
}

double median_time(const Variant* variant) {
  return median_of(variant->samples_ns);
}

/// Returns the time that it took on the host.
double add_sample(Variant& variant, const TakeSample& take) {
  const Sample sample = take(variant, variant.batch);
  variant.samples_ns.push_back(sample.ns);
  variant.host_samples_ns.push_back(sample.host_ns);
  variant.uses_markers = sample.uses_markers;
  return sample.host_ns * static_cast<double>(variant.batch);
}

void discard_samples(Variant& variant) {
  variant.samples_ns.clear();
  variant.host_samples_ns.clear();
}

/// Samples of one round were taken close together, so their ratio is free of slow drift.
bool is_shown_slower(const Variant& variant, const Variant& leader, double precision) {
  std::vector<double> ratios;
  ratios.reserve(variant.samples_ns.size());
  for (std::size_t round = 0; round < variant.samples_ns.size(); ++round) {
    ratios.push_back(variant.samples_ns[round] / std::max(leader.samples_ns[round], 1e-3));
  }
  const std::optional<compare::ConfidenceInterval> interval = compare::median_interval(ratios);
  return interval && interval->low > 1 + precision;
}

class Race {
 public:
  Race(std::vector<Variant*> entrants, const RaceRules& rules, std::int64_t most_ns,
       const TakeSample& take)
      : active_(std::move(entrants)),
        rules_(rules),
        most_ns_(static_cast<double>(most_ns)),
        take_(take) {}

  std::vector<Variant*> run() {
    warm_up();
    // Looking after every round would stop on luck.
    std::size_t next_look = 8;
    for (std::size_t rounds = 1;; ++rounds) {
      run_round();
      const bool is_time_up = share_of_time_spent() >= 1;
      if (rounds != next_look && !is_time_up) {
        continue;
      }
      next_look = next_look == 8 ? 15 : 2 * next_look;
      drop_losers();
      bool are_all_precise = true;
      for (Variant* variant : active_) {
        const bool is_known = rounds >= 30 && is_precise(variant->samples_ns, rules_.precision);
        variant->stopped_by = is_known ? "precision" : "time limit";
        are_all_precise = are_all_precise && is_known;
      }
      if (are_all_precise || is_time_up) {
        return active_;
      }
    }
  }

 private:
  [[nodiscard]] double share_of_time_spent() const {
    return std::max(spent_by_each_ns_ / std::max(static_cast<double>(rules_.time_limit_ns), 1e-3),
                    spent_ns_ / std::max(most_ns_, 1e-3));
  }

  void run_round() {
    std::ranges::shuffle(active_, random_);
    double round_ns = 0;
    for (Variant* variant : active_) {
      round_ns += std::max(add_sample(*variant, take_), 1.0);
    }
    spent_ns_ += round_ns;
    spent_by_each_ns_ += round_ns / static_cast<double>(active_.size());
  }

  /// Runs rounds until their times stop falling, for at most a quarter of the time.
  void warm_up() {
    double before_ns = HUGE_VAL;
    double now_ns = HUGE_VAL;
    const auto forget_samples = [&] {
      for (Variant* variant : active_) {
        discard_samples(*variant);
      }
    };
    forget_samples();
    do {
      for (int round = 0; round < 3 && (round == 0 || share_of_time_spent() < 0.25); ++round) {
        run_round();
      }
      before_ns = std::exchange(now_ns, 0);
      for (const Variant* variant : active_) {
        now_ns += median_time(variant);
      }
      forget_samples();
    } while (now_ns < 0.98 * before_ns && share_of_time_spent() < 0.25);
  }

  void drop_losers() {
    std::ranges::sort(active_, {}, median_time);
    const Variant& leader = *active_.front();
    std::erase_if(active_, [&](Variant* variant) {
      const bool is_out = is_shown_slower(*variant, leader, rules_.precision);
      if (is_out) {
        variant->stopped_by = "slower";
      }
      return is_out;
    });
  }

  std::vector<Variant*> active_;
  const RaceRules& rules_;
  double most_ns_;
  const TakeSample& take_;
  std::minstd_rand random_{1};
  double spent_ns_ = 0;
  double spent_by_each_ns_ = 0;
};

}  // namespace

void screen(Variant& variant, std::optional<double> best_ns, const RaceRules& rules,
            const TakeSample& take) {
  variant.batch = 1;
  variant.stopped_by = "slower";
  discard_samples(variant);
  double spent_ns = add_sample(variant, take);
  const double ideal =
      ideal_batch(variant.samples_ns[0], variant.host_samples_ns[0], rules.resolution_ns, false);
  if (!rules.is_cold && ideal >= 2) {
    variant.batch = static_cast<std::uint64_t>(ideal);
    discard_samples(variant);
    spent_ns += add_sample(variant, take);
  }
  while (variant.samples_ns.size() < screening_samples &&
         spent_ns < static_cast<double>(rules.time_limit_ns) / 4) {
    const double factor =
        loser_factors[std::min(variant.samples_ns.size(), loser_factors.size()) - 1];
    if (best_ns && spent_ns >= least_screening_ns && least_time(&variant) > factor * *best_ns) {
      return;
    }
    spent_ns += add_sample(variant, take);
  }
}

std::vector<Variant*> choose_finalists(std::vector<Variant*> measured) {
  if (measured.empty()) {
    return measured;
  }
  // One lucky sample must not set the bar, so the bar is the best median.
  const double best_ns = median_time(std::ranges::min(measured, {}, median_time));
  std::ranges::sort(measured, {}, least_time);
  std::erase_if(measured, [&](const Variant* variant) {
    return least_time(variant) > loser_factors.back() * best_ns;
  });
  measured.resize(std::min(measured.size(), most_finalists));
  return measured;
}

std::vector<Variant*> race(const std::vector<Variant*>& entrants, const RaceRules& rules,
                           std::int64_t most_ns, const TakeSample& take) {
  return Race(entrants, rules, most_ns, take).run();
}

}  // namespace kernlap::bench::tuning
