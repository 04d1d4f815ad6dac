#include "collect/host/host_sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <map>
#include <random>
#include <system_error>

#include "base/clock.hpp"
#include "base/thread.hpp"
#include "collect/host/sampled_thread.hpp"

namespace kernlap::collect {
namespace {

constexpr std::size_t most_sampled_threads = 64;
/// About half a minute of a running thread.
constexpr std::size_t most_early_samples = 16384;

std::string describe_timer_error(int error) {
  const std::string advice =
      error == ENOMEM
          ? "Raise the limit on locked memory with `ulimit -l`."
          : "Allow it with `sysctl kernel.perf_event_paranoid=2`, or in a container with "
            "`--cap-add PERFMON`.";
  return fmt::format(
      "The kernel refuses perf_event_open ({}), so running C and C++ code is not sampled. {}",
      std::generic_category().message(error), advice);
}

/// A process that has ended gives another error, or none.
bool is_closed_to_readers(std::int64_t pid) {
  const std::string path = fmt::format("/proc/{}/maps", pid);
  const Descriptor map(path);
  return !map && errno == EACCES;
}

bool has_thread_ended(std::int64_t tid) {
  return !Descriptor(fmt::format("/proc/{}/stat", tid));
}

}  // namespace

struct HostSampler::Targets {
  struct Thread {
    Thread(const Request& request, std::shared_ptr<SampledProcess> process)
        : id(request.thread),
          sampled(request.pid, request.tid, std::move(process), base::monotonic_ns()) {}

    model::Id id;  ///< 0 for the main thread, until the collector has asked for it
    SampledThread sampled;
  };

  SampledCode code;
  std::map<std::int64_t, std::weak_ptr<SampledProcess>> processes;
  std::map<std::int64_t, Thread> threads;
};

HostSampler::HostSampler(std::int64_t program_pid, const std::string& session)
    : program_pid_(program_pid),
      session_name_(session.substr(session.rfind('/')) + '/'),
      targets_(std::make_unique<Targets>()),
      requests_{{program_pid, program_pid, 0}} {
  try {
    base::with_signals_blocked([this] { thread_ = std::thread(&HostSampler::run, this); });
  } catch (const std::system_error& error) {
    warn(fmt::format("The host is not sampled: {}.", error.what()));
  }
}

HostSampler::~HostSampler() {
  stop();
}

void HostSampler::stop() {
  if (thread_.joinable()) {
    is_stopping_ = 1;
    base::wake_all(is_stopping_);
    thread_.join();
  }
}

void HostSampler::follow(std::int64_t pid, std::int64_t tid, model::Id thread) {
  const std::lock_guard lock(mutex_);
  requests_.push_back({pid, tid, thread});
  is_anything_followed_ = true;
  if (pid == program_pid_ && tid == program_pid_ && main_thread_ == 0) {
    main_thread_ = thread;
    for (HostSample& sample : std::exchange(early_samples_, {})) {
      sample.thread = thread;
      samples_.push_back(std::move(sample));
    }
  }
}

std::vector<HostSample> HostSampler::take_samples() {
  const std::lock_guard lock(mutex_);
  return std::exchange(samples_, {});
}

std::vector<model::Notice> HostSampler::take_warnings() {
  const std::lock_guard lock(mutex_);
  if (warning_.empty() || !is_anything_followed_) {
    return {};
  }
  return {{"no_host_samples", warning_}};
}

/// One line is enough, so only the first counts.
void HostSampler::warn(std::string message) {
  const std::lock_guard lock(mutex_);
  if (warning_.empty()) {
    warning_ = std::move(message);
  }
}

void HostSampler::hand_over(std::vector<HostSample> samples, model::Id thread) {
  const std::lock_guard lock(mutex_);
  thread = thread != 0 ? thread : main_thread_;
  for (HostSample& sample : samples) {
    sample.thread = thread;
    if (thread != 0) {
      samples_.push_back(std::move(sample));
    } else if (early_samples_.size() < most_early_samples) {
      early_samples_.push_back(std::move(sample));
    }
  }
}

void HostSampler::begin_to_follow(const Request& request) {
  if (const auto known = targets_->threads.find(request.tid); known != targets_->threads.end()) {
    known->second.id = request.thread;
    return;
  }
  auto& threads = targets_->threads;
  if (threads.size() >= most_sampled_threads) {
    // Requests come in bursts, in which short threads have not been looked at yet.
    if (has_thread_ended(request.tid)) {
      return;
    }
    std::erase_if(threads, [](const auto& entry) { return has_thread_ended(entry.first); });
  }
  if (threads.size() >= most_sampled_threads) {
    warn(fmt::format("More than {} threads use a device at once. The later ones are not sampled.",
                     most_sampled_threads));
    return;
  }
  std::erase_if(targets_->processes, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<SampledProcess> process = targets_->processes[request.pid].lock();
  if (!process) {
    process = std::make_shared<SampledProcess>(request.pid, targets_->code);
    // A process in a container gives a pid that means another process here.
    if (request.thread != 0 && !process->maps_files_in(session_name_)) {
      if (is_closed_to_readers(request.pid)) {
        warn(
            "A process is not sampled, because kernlap may not read its memory. It is not "
            "dumpable, runs with other rights, or has a container of its own. Run kernlap as root, "
            "or inside that container.");
      }
      return;
    }
    targets_->processes[request.pid] = process;
  }
  targets_->threads.try_emplace(request.tid, request, std::move(process));
}

void HostSampler::look_at_all() {
  for (auto entry = targets_->threads.begin(); entry != targets_->threads.end();) {
    auto& [id, thread] = entry->second;
    std::vector<HostSample> samples;
    bool is_alive = true;
    if (is_paused_ || is_stopping_ != 0) {
      thread.flush(samples);
      thread.pause(base::monotonic_ns());
    } else {
      is_alive = thread.look(samples);
    }
    if (!is_alive && id != 0 && thread.is_forbidden()) {
      warn(
          "The kernel does not let kernlap read the program's threads, so the host is not sampled. "
          "Allow it with `sysctl kernel.yama.ptrace_scope=1`.");
    } else if (const int error = thread.timer_error(); id != 0 && error != 0 && error != ESRCH) {
      warn(describe_timer_error(error));
    }
    hand_over(std::move(samples), id);
    entry = is_alive ? std::next(entry) : targets_->threads.erase(entry);
  }
}

void HostSampler::run() {
  // Irregular intervals keep the sampler from falling into step with a loop.
  std::minstd_rand random(static_cast<std::uint32_t>(program_pid_));
  std::uniform_int_distribution<std::int64_t> interval_ns(sample_period_ns / 2,
                                                          3 * sample_period_ns / 2);
  try {
    for (std::int64_t busy_ns = 0; is_stopping_ == 0;) {
      std::vector<Request> requests;
      if (const std::lock_guard lock(mutex_); !requests_.empty()) {
        requests.swap(requests_);
      }
      std::ranges::for_each(requests, [this](const Request& request) { begin_to_follow(request); });
      // With many threads or deep stacks, it takes fewer samples rather than a whole processor.
      constexpr std::int64_t longest_rest_ns = 20'000'000;
      const std::int64_t rest_ns = is_paused_ || targets_->threads.empty()
                                       ? longest_rest_ns
                                       : std::min(3 * busy_ns, longest_rest_ns);
      base::wait_on(is_stopping_, 0,
                    std::chrono::nanoseconds(std::max(interval_ns(random) - busy_ns, rest_ns)));
      const std::int64_t began_ns = base::monotonic_ns();
      look_at_all();
      busy_ns = base::monotonic_ns() - began_ns;
    }
    look_at_all();
  } catch (const std::exception& error) {
    warn(fmt::format("The sampling of the host ended early: {}.", error.what()));
  }
}

}  // namespace kernlap::collect
