#include "kernlap/stage_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>
#include <numeric>
#include <set>

#include "base/clock.hpp"
#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"
#include "library/replaceable.hpp"
#include "library/stage_trace.hpp"
#include "library/tracing.hpp"
#include "report/stage_tables.hpp"

namespace kernlap {

struct detail::StageState {
  struct Invocation {
    std::vector<Duration> times;  ///< of the stages done or skipped so far
    std::int64_t since_ns = 0;
    record::Ticks since = record::no_ticks;
  };

  const std::string kernel;
  const std::string device;
  const std::vector<std::string> stages;

  std::mutex mutex;                          // guards what follows
  std::map<std::uint64_t, Invocation> open;  ///< by thread
  std::uint64_t count = 0;
  std::vector<Duration> last;
  std::vector<Duration> cumulative = std::vector<Duration>(stages.size());

  [[nodiscard]] std::string title() const {
    return base::printable(fmt::format("the stage profile of {} on {}", kernel, device));
  }

  [[nodiscard]] std::size_t index_of(std::string_view stage) const {
    const auto found = std::ranges::find(stages, stage);
    if (found == stages.end()) {
      throw Error(title() + base::printable(fmt::format(" has no stage \"{}\"; it has {}", stage,
                                                        fmt::join(stages, ", "))));
    }
    return found - stages.begin();
  }

  /// One stage's time, or the sum of all for an empty name.
  [[nodiscard]] Duration pick(const std::vector<Duration>& times, std::string_view stage) const {
    return stage.empty() ? std::accumulate(times.begin(), times.end(), Duration())
                         : times[index_of(stage)];
  }

  void require_invocation() const {
    if (count == 0) {
      throw Error(title() + " has no invocation that has ended; check count() first");
    }
  }
};

namespace {

using detail::StageState;

/// Never destroyed, as profiles may be used while the program exits.
struct Registry {
  std::mutex mutex;
  std::map<std::pair<std::string, std::string>, StageState*> profiles;
  library::Replaceable<StageProfile::Observer> observer;
  library::Replaceable<StageProfile::DiagnosticSink> diagnostics;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

/// The library's objects are made before the program's and destroyed after them, so this report
/// also holds the invocations that the destructors of global objects make.
struct ExitReport {
  ~ExitReport() {
    if (is_enabled) {
      std::fputs(StageProfile::all_tables().c_str(), stderr);
    }
  }

  std::atomic<bool> is_enabled = false;
};
ExitReport exit_report;

/// The system reuses its thread ids, and a new thread must not inherit an open invocation.
std::uint64_t this_thread_number() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t number = ++count;
  return number;
}

StageStatus diagnose(StageStatus status, const StageState& state, const std::string& problem) {
  const std::string message = state.title() + ": " + base::printable(problem);
  if (const auto sink = registry().diagnostics.get()) {
    (*sink)(status, message);
  } else {
    std::fputs(("kernlap: " + message + '\n').c_str(), stderr);
  }
  return status;
}

std::string tables_of(const std::vector<StageState*>& states) {
  std::map<std::vector<std::string>, std::vector<report::StageRow>> by_stages;
  for (StageState* state : states) {
    const std::lock_guard lock(state->mutex);
    report::StageRow row{state->kernel, state->device, state->count};
    row.stages.resize(state->stages.size());
    for (std::size_t stage = 0; state->count != 0 && stage < row.stages.size(); ++stage) {
      const std::int64_t total_ns = state->cumulative[stage].count();
      row.stages[stage] = {state->last[stage].count(), total_ns,
                           static_cast<double>(total_ns) / static_cast<double>(state->count)};
    }
    by_stages[state->stages].push_back(std::move(row));
  }
  report::Document document;
  for (const auto& [stages, rows] : by_stages) {
    std::ranges::move(report::stage_tables(stages, rows), std::back_inserter(document));
  }
  return report::to_text(document, {.width = 1000});
}

}  // namespace

StageProfile::StageProfile(std::string kernel, std::string device,
                           std::vector<std::string> stages) {
  if (std::set(stages.begin(), stages.end()).size() != stages.size() ||
      std::ranges::count(stages, "") != 0) {
    throw Error("each stage of a profile needs a name of its own");
  }
  const std::lock_guard lock(registry().mutex);
  StageState*& state = registry().profiles[{kernel, device}];
  if (state == nullptr) {
    const std::vector<std::string> usual{"prepare", "generate", "compile",
                                         "upload",  "execute",  "download"};
    state = new StageState{std::move(kernel), std::move(device), stages.empty() ? usual : stages};
  } else if (!stages.empty() && stages != state->stages) {
    throw Error(state->title() + " exists with other stages");
  }
  state_ = state;
}

StageStatus StageProfile::start() const {
  const auto attempt = [&] {
    const std::lock_guard lock(state_->mutex);
    const auto [place, is_new] = state_->open.try_emplace(this_thread_number());
    const bool was_fresh = place->second.times.empty();
    place->second = {{}, base::monotonic_ns(), library::trace_tick()};
    if (is_new) {
      return StageStatus::ok;
    }
    return was_fresh ? StageStatus::second_start : StageStatus::start_too_early;
  };
  const StageStatus status = attempt();
  if (status != StageStatus::ok) {
    diagnose(status, *state_,
             status == StageStatus::second_start
                 ? "started twice; the first start is forgotten"
                 : "started before the last invocation ended; that one is left out");
    attempt();  // the diagnostic's time is not the first stage's
  }
  return status;
}

StageStatus StageProfile::end_stage(std::optional<std::size_t> stage,
                                    std::optional<Duration> time) const {
  const std::int64_t now_ns = base::monotonic_ns();
  const record::Ticks now = library::trace_tick();
  StageState& state = *state_;
  const auto what = [&] { return stage ? "stage \"" + state.stages[*stage] + '"' : "finish()"; };
  std::unique_lock lock(state.mutex);
  const auto place = state.open.find(this_thread_number());
  if (place == state.open.end()) {
    lock.unlock();
    return diagnose(StageStatus::no_start, state, what() + " came with no start, and is ignored");
  }
  StageState::Invocation& invocation = place->second;  // only this thread changes it
  lock.unlock();
  if (stage && *stage < invocation.times.size()) {
    return diagnose(StageStatus::out_of_order, state,
                    fmt::format("{} is out of order after \"{}\", and is ignored", what(),
                                state.stages[invocation.times.size() - 1]));
  }
  invocation.times.resize(stage.value_or(state.stages.size()));
  if (stage) {
    invocation.times.push_back(time.value_or(Duration(now_ns - invocation.since_ns)));
    if (now != record::no_ticks) {
      const std::string name = state.kernel + ": " + state.stages[*stage];
      if (time) {
        library::trace_given_stage(name, invocation.since, now, *time);
      } else {
        library::trace_stage(name, invocation.since, now);
      }
    }
    invocation.since_ns = now_ns;
    invocation.since = now;
  }
  if (invocation.times.size() == state.stages.size()) {
    const std::vector<Duration> times = std::move(invocation.times);
    lock.lock();
    state.open.erase(place);
    ++state.count;
    state.last = times;
    std::ranges::transform(state.cumulative, times, state.cumulative.begin(), std::plus());
    lock.unlock();
    if (const auto observer = registry().observer.get()) {
      (*observer)(*this, times);
    }
  }
  return StageStatus::ok;
}

StageStatus StageProfile::done(std::string_view stage) const {
  return end_stage(state_->index_of(stage), std::nullopt);
}

StageStatus StageProfile::done(std::string_view stage, Duration time) const {
  const std::size_t index = state_->index_of(stage);
  if (time < Duration::zero()) {
    throw Error(
        state_->title() +
        base::printable(fmt::format(
            " was given the negative time {} ns for stage \"{}\"; are two markers reversed?",
            time.count(), stage)));
  }
  return end_stage(index, time);
}

StageStatus StageProfile::finish() const {
  return end_stage(std::nullopt, std::nullopt);
}

const std::string& StageProfile::kernel() const {
  return state_->kernel;
}

const std::string& StageProfile::device() const {
  return state_->device;
}

const std::vector<std::string>& StageProfile::stages() const {
  return state_->stages;
}

std::uint64_t StageProfile::count() const {
  const std::lock_guard lock(state_->mutex);
  return state_->count;
}

Duration StageProfile::last(std::string_view stage) const {
  const std::lock_guard lock(state_->mutex);
  state_->require_invocation();
  return state_->pick(state_->last, stage);
}

Duration StageProfile::last_between(std::string_view from, std::string_view to) const {
  const std::lock_guard lock(state_->mutex);
  state_->require_invocation();
  const auto end_of = [&](std::string_view stage) {
    return std::accumulate(
        state_->last.begin(),
        state_->last.begin() + static_cast<std::ptrdiff_t>(state_->index_of(stage)) + 1,
        Duration());
  };
  return end_of(to) - end_of(from);
}

Duration StageProfile::cumulative(std::string_view stage) const {
  const std::lock_guard lock(state_->mutex);
  return state_->pick(state_->cumulative, stage);
}

Duration StageProfile::average(std::string_view stage) const {
  const std::lock_guard lock(state_->mutex);
  state_->require_invocation();
  return state_->pick(state_->cumulative, stage) / static_cast<std::int64_t>(state_->count);
}

std::string StageProfile::tables() const {
  return tables_of({state_});
}

std::vector<StageProfile> StageProfile::all() {
  const std::lock_guard lock(registry().mutex);
  std::vector<StageProfile> profiles;
  for (const auto& [key, state] : registry().profiles) {
    profiles.push_back(StageProfile(state));
  }
  return profiles;
}

std::string StageProfile::all_tables() {
  std::vector<StageState*> states;
  std::ranges::transform(all(), std::back_inserter(states), &StageProfile::state_);
  return tables_of(states);
}

void StageProfile::report_at_exit(bool enabled) {
  exit_report.is_enabled = enabled;
}

StageProfile::Observer StageProfile::set_observer(Observer observer) {
  return registry().observer.exchange(std::move(observer));
}

StageProfile::DiagnosticSink StageProfile::set_diagnostic_sink(DiagnosticSink sink) {
  return registry().diagnostics.exchange(std::move(sink));
}

}  // namespace kernlap
