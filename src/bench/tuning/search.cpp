#include "bench/tuning/search.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <set>

#include "base/clock.hpp"
#include "bench/tuning/judge.hpp"
#include "compare/statistics.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

using namespace std::chrono_literals;

/// The rest of a budget is for the finals.
constexpr double screening_share_of_budget = 0.8;
/// However many finalists there are, their race takes at most this many time limits.
constexpr std::int64_t time_limits_in_finals = 6;

class Search {
 public:
  Search(const Plan& plan, const Problem& problem, const SearchRules& rules, Testbed& testbed,
         Journal& journal, const std::function<void(double)>& on_progress)
      : plan_(plan),
        problem_(problem),
        rules_(rules),
        testbed_(testbed),
        journal_(journal),
        on_progress_(on_progress),
        judge_(plan) {}

  SearchResult run() {
    resume();
    if (!rules_.only_builds && problem_.references.empty()) {
      run_earlier_baseline();
    } else if (const Fault limit = rules_.only_builds ? Fault() : run_reference()) {
      skip_variants("it cannot be checked, as the reference variant exceeds a limit: " +
                    limit.message);
      return std::move(result_);
    }
    try_variants();
    while (!rules_.only_builds && !hold_finals()) {
      // A finalist has failed, and the others start again without it.
    }
    result_.baseline = judge_.baseline();
    result_.is_reference_idle = judge_.is_reference_idle();
    return std::move(result_);
  }

 private:
  /// A variant that a worker has in hand.
  struct Attempt {
    Worker* worker = nullptr;
    Variant variant;
    bool is_called = false;  ///< whether it has had its first call
  };

  void resume() {
    for (Variant& variant : journal_.earlier(testbed_.journal_key, problem_.point)) {
      begun_.insert(variant.point);
      keep(std::move(variant));
      ++result_.resumed;
    }
  }

  /// Outputs are not in the journal, so a resumed search runs its baseline again.
  void run_earlier_baseline() {
    const auto earlier = std::ranges::find_if(result_.variants, [](const auto& entry) {
      return entry.second.is_measured() && entry.second.difference.empty();
    });
    if (earlier == result_.variants.end() || !plan_.expected.empty()) {
      return;
    }
    Variant variant{.point = earlier->first};
    noting_faults(variant,
                  [&] { judge_.examine(variant, load(variant, testbed_.workers.front())); });
    testbed_.workers.front().forget();
  }

  /// Returns a fault if all that could be the reference are beyond the device's limits.
  Fault run_reference() {
    Fault fault;
    for (const Point& point : problem_.references) {
      Variant variant{.point = point};
      noting_faults(variant,
                    [&] { judge_.set_reference(point, load(variant, testbed_.workers.front())); });
      testbed_.workers.front().forget();
      fault = variant.fault;
      if (fault.cause != Fault::Cause::limit) {
        break;
      }
    }
    if (fault && fault.cause != Fault::Cause::limit) {
      throw Error(fault.cause == Fault::Cause::arguments
                      ? fault.message
                      : "--reference: the reference variant does not run: " + fault.message);
    }
    return fault;
  }

  void skip_variants(const std::string& why) {
    for (const Point& point : problem_.variants) {
      result_.variants[point] = {.point = point, .fault = {Fault::Cause::limit, why}};
    }
  }

  /// A device that is the host's processor is only timed while nothing else runs. So there, all
  /// workers build and make their first calls at once, and are then timed in turn. Elsewhere a
  /// worker starts its next build as soon as it has been timed.
  void try_variants() {
    std::deque<Attempt> attempts;
    std::deque<Worker*> idle;
    for (Worker& worker : testbed_.workers) {
      idle.push_back(&worker);
    }
    for (;;) {
      if (attempts.empty() || !needs_quiet_host()) {
        begin_attempts(idle, attempts);
      }
      if (attempts.empty()) {
        return;
      }
      Attempt attempt = std::move(attempts.front());
      attempts.pop_front();
      finish(attempt);
      if (attempt.variant.fault.cause != Fault::Cause::device) {
        idle.push_back(attempt.worker);
        record(std::move(attempt.variant));
      } else if (idle.empty() && attempts.empty()) {
        throw Error(attempt.variant.fault.message);
      } else {
        // The device takes no further process, so the other workers do this one's work.
        put_back_.push_back(attempt.variant.point);
      }
    }
  }

  [[nodiscard]] bool needs_quiet_host() const {
    return testbed_.device.is_cpu && !rules_.only_builds;
  }

  void begin_attempts(std::deque<Worker*>& idle, std::deque<Attempt>& attempts) {
    while (!idle.empty()) {
      const std::optional<Point> point = next_point();
      if (!point) {
        break;
      }
      Worker& worker = *idle.front();
      idle.pop_front();
      attempts.push_back({&worker, {.point = *point}});
      worker.request_build(*point);
      // Such a driver compiles most of a kernel in its first call.
      if (needs_quiet_host()) {
        worker.request_first_call(*point);
      }
    }
    for (std::size_t index = 0; needs_quiet_host() && index < attempts.size(); ++index) {
      Attempt& attempt = attempts[index];
      noting_faults(attempt.variant, [&] {
        await_build(attempt.variant, *attempt.worker);
        judge_.examine(attempt.variant, await_first_call(attempt.variant, *attempt.worker));
      });
      attempt.is_called = true;
    }
  }

  void finish(Attempt& attempt) {
    Variant& variant = attempt.variant;
    Worker& worker = *attempt.worker;
    noting_faults(variant, [&] {
      if (!attempt.is_called) {
        await_build(variant, worker);
      }
      if (!attempt.is_called && !rules_.only_builds) {
        worker.request_first_call(variant.point);
        judge_.examine(variant, await_first_call(variant, worker));
      }
      if (!variant.fault && !rules_.only_builds) {
        measure(variant, worker);
      }
    });
    if (variant.fault.cause == Fault::Cause::crash && worker.has_run_others()) {
      variant = {.point = variant.point,
                 .notes = {"it crashed once, in a process that had run other variants before"}};
      noting_faults(variant, [&] {
        judge_.examine(variant, load(variant, worker));
        measure(variant, worker);
      });
    }
    worker.forget();
  }

  template <class Step>
  static void noting_faults(Variant& variant, const Step& step) {
    try {
      step();
    } catch (const Fault& fault) {
      variant.fault = fault;
    }
  }

  void measure(Variant& variant, Worker& worker) {
    screen(variant, best_ns_, rules_.race, sampling_on(worker));
    if (rules_.measures_all) {
      race({&variant}, rules_.race, rules_.race.time_limit_ns, sampling_on(worker));
    }
  }

  void await_build(Variant& variant, Worker& worker) const {
    BuiltVariant built = worker.await_build(std::max<Worker::Limit>(call_limit(), 2min));
    variant.kernel = std::move(built.kernel);
    variant.local = std::move(built.local);
  }

  std::vector<Output> await_first_call(Variant& variant, Worker& worker) {
    FirstCall call = worker.await_first_call(call_limit());
    if (variant.first_call_ns == 0) {
      variant.first_call_ns = call.host_ns;
    }
    slowest_first_call_ns_ = std::max(slowest_first_call_ns_, call.host_ns);
    return std::move(call.outputs);
  }

  /// Builds a variant and makes its first call.
  std::vector<Output> load(Variant& variant, Worker& worker) {
    worker.request_build(variant.point);
    await_build(variant, worker);
    worker.request_first_call(variant.point);
    return await_first_call(variant, worker);
  }

  [[nodiscard]] TakeSample sampling_on(Worker& worker) {
    return [this, &worker](Variant& variant, std::uint64_t calls) {
      try {
        return worker.sample(variant.point, calls, call_limit());
      } catch (const Fault& fault) {
        variant.fault = fault;
        throw;
      }
    };
  }

  /// A first call may compile the kernel, so the slowest one so far tells what is normal here.
  [[nodiscard]] Worker::Limit call_limit() const {
    if (rules_.timeout_ns) {
      return Worker::Limit(*rules_.timeout_ns);
    }
    return std::max<Worker::Limit>(
        20s, Worker::Limit(static_cast<std::int64_t>(10 * slowest_first_call_ns_)));
  }

  [[nodiscard]] double share_of_budget_spent() const {
    if (!rules_.budget_ns) {
      return 0;
    }
    return static_cast<double>(base::monotonic_ns() - began_ns_) /
           std::max(static_cast<double>(*rules_.budget_ns), 1.0);
  }

  std::optional<Point> next_point() {
    if (!put_back_.empty()) {
      Point point = std::move(put_back_.back());
      put_back_.pop_back();
      return point;
    }
    if (share_of_budget_spent() >= screening_share_of_budget && begun_.size() > result_.resumed) {
      return std::nullopt;
    }
    // After a first look around, two of three tries climb from the best variants so far.
    if (rules_.budget_ns && share_of_budget_spent() > 0.2 && begun_.size() % 3 != 0) {
      if (std::optional<Point> neighbour = untried_neighbour()) {
        return neighbour;
      }
    }
    while (next_index_ < problem_.variants.size()) {
      const Point& point = problem_.variants[next_index_++];
      if (begun_.insert(point).second) {
        return point;
      }
    }
    return std::nullopt;
  }

  /// Of a space that was too large to walk, only a part was checked beforehand. A mistake that
  /// shows only now must not end a search that is under way.
  [[nodiscard]] std::vector<Point> sound_neighbours(const Point& point) const {
    try {
      std::vector<Point> neighbours = plan_.space.neighbours(point);
      for (const Point& neighbour : neighbours) {
        plan_.check(neighbour);
      }
      return neighbours;
    } catch (const Error&) {
      return {};
    }
  }

  std::optional<Point> untried_neighbour() {
    for (auto start = to_climb_from_.begin(); start != to_climb_from_.end();
         start = to_climb_from_.erase(start)) {
      for (const Point& neighbour : sound_neighbours(start->second)) {
        if (begun_.insert(neighbour).second) {
          return neighbour;
        }
      }
    }
    return std::nullopt;
  }

  void record(Variant variant) {
    // Settings that do not fit the first kernel to be built are a mistake, to be told at once.
    if (variant.fault.cause == Fault::Cause::arguments && !has_fitted_) {
      throw Error(variant.fault.message);
    }
    journal_.add(testbed_.journal_key, variant);
    keep(std::move(variant));
    on_progress_(
        std::max(share_of_budget_spent(), static_cast<double>(result_.variants.size()) /
                                              static_cast<double>(problem_.variants.size())));
  }

  void keep(Variant variant) {
    has_fitted_ = has_fitted_ || !variant.kernel.empty();
    if (variant.is_measured()) {
      const double least_ns = std::ranges::min(variant.samples_ns);
      best_ns_ = std::min(best_ns_.value_or(least_ns), least_ns);
      to_climb_from_.emplace(least_ns, variant.point);
    }
    const Point point = variant.point;
    result_.variants[point] = std::move(variant);
  }

  [[nodiscard]] std::vector<Variant*> measured_variants() {
    std::vector<Variant*> measured;
    for (auto& [point, variant] : result_.variants) {
      if (variant.is_measured()) {
        measured.push_back(&variant);
      }
    }
    return measured;
  }

  /// Makes the candidates ready in the first worker, and checks their outputs once more. Returns
  /// those that there was room and time for.
  std::vector<Variant*> admit(const std::vector<Variant*>& candidates) {
    std::vector<Variant*> admitted;
    for (Variant* variant : candidates) {
      if (admitted.size() >= 2 && share_of_budget_spent() > 0.9) {
        break;
      }
      try {
        judge_.examine(*variant, load(*variant, testbed_.workers.front()));
      } catch (const Fault& fault) {
        if (fault.cause == Fault::Cause::limit && !admitted.empty()) {
          break;
        }
        variant->fault = fault;
        throw;
      }
      admitted.push_back(variant);
    }
    return admitted;
  }

  std::vector<Variant*> race_of(const std::vector<Variant*>& candidates, std::int64_t time_limits) {
    Worker& worker = testbed_.workers.front();
    worker.forget();
    const std::vector<Variant*> entrants = admit(candidates);
    double most_ns =
        static_cast<double>(time_limits) * static_cast<double>(rules_.race.time_limit_ns);
    if (rules_.budget_ns) {
      const double share_left = std::max(1 - share_of_budget_spent(), 0.05);
      most_ns = std::min(most_ns, share_left * static_cast<double>(*rules_.budget_ns));
    }
    std::map<Variant*, Variant> before;
    for (Variant* entrant : entrants) {
      before[entrant] = *entrant;
    }
    const auto restore_if = [&](const auto& condition) {
      for (auto& [variant, earlier] : before) {
        if (condition(*variant)) {
          *variant = std::move(earlier);
        }
      }
    };
    try {
      std::vector<Variant*> fastest =
          race(entrants, rules_.race, static_cast<std::int64_t>(std::min(most_ns, 1e18)),
               sampling_on(worker));
      // With --measure-all, a loser keeps the many samples that it had on its own.
      restore_if(
          [&](const Variant& it) { return rules_.measures_all && it.stopped_by == "slower"; });
      return fastest;
    } catch (const Fault&) {
      restore_if([](const Variant& it) { return !it.fault; });
      throw;
    }
  }

  /// Returns false if a finalist has failed.
  bool hold_finals() {
    const std::vector<Variant*> measured = measured_variants();
    if (measured.empty()) {
      return true;
    }
    try {
      std::vector<Variant*> fastest = race_of(choose_finalists(measured), time_limits_in_finals);
      // If the machine was slower in the finals than before, a variant that had left looks better
      // than the winner. It then gets one more chance beside it.
      std::vector<Variant*> rivals = fastest;
      const double winning_ns = compare::median_of(fastest.front()->samples_ns);
      for (Variant* variant : choose_finalists(measured)) {
        if (std::ranges::count(rivals, variant) == 0 &&
            compare::median_of(variant->samples_ns) < winning_ns) {
          rivals.push_back(variant);
        }
      }
      if (rivals.size() > fastest.size() && share_of_budget_spent() < 0.9) {
        fastest = race_of(rivals, time_limits_in_finals / 2);
      }
      for (const Variant* variant : fastest) {
        result_.fastest.push_back(variant->point);
      }
      testbed_.workers.front().forget();
      return true;
    } catch (const Fault& fault) {
      if (fault.cause == Fault::Cause::device) {
        throw Error(fault.message);
      }
      for (const Variant* variant : measured) {
        if (variant->fault) {
          journal_.add(testbed_.journal_key, *variant);
        }
      }
      return false;
    }
  }

  const Plan& plan_;
  const Problem& problem_;
  const SearchRules& rules_;
  Testbed& testbed_;
  Journal& journal_;
  const std::function<void(double)>& on_progress_;
  const std::int64_t began_ns_ = base::monotonic_ns();
  Judge judge_;
  SearchResult result_;

  std::set<Point> begun_;
  std::size_t next_index_ = 0;  ///< in the problem's variants
  std::vector<Point> put_back_;
  /// The measured variants that may have untried neighbours, by their least time.
  std::multimap<double, Point> to_climb_from_;
  std::optional<double> best_ns_;
  double slowest_first_call_ns_ = 0;
  bool has_fitted_ = false;  ///< whether the settings have fitted any variant
};

}  // namespace

SearchResult search(const Plan& plan, const Problem& problem, const SearchRules& rules,
                    Testbed& testbed, Journal& journal,
                    const std::function<void(double)>& on_progress) {
  return Search(plan, problem, rules, testbed, journal, on_progress).run();
}

}  // namespace kernlap::bench::tuning
