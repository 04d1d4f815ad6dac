// Samples the threads of a program from a thread of kernlap's own. Nothing here stops the program,
// sends it a signal or needs more rights than its user has.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "collect/host_samples.hpp"

namespace kernlap::collect {

class HostSampler final : public HostSampleSource {
 public:
  /// The program's main thread is sampled at once, so that its start-up is known too if it turns
  /// out to use a device. `session` is the folder of the session's rings.
  HostSampler(std::int64_t program_pid, const std::string& session);
  HostSampler(const HostSampler&) = delete;
  HostSampler& operator=(const HostSampler&) = delete;
  ~HostSampler() override;

  /// Ends the sampling. What was sampled can still be taken.
  void stop();

  void follow(std::int64_t pid, std::int64_t tid, model::Id thread) override;
  void set_paused(bool is_paused) override { is_paused_ = is_paused; }
  std::vector<HostSample> take_samples() override;
  std::vector<model::Notice> take_warnings() override;

 private:
  struct Request {
    std::int64_t pid;
    std::int64_t tid;
    model::Id thread;
  };
  struct Targets;

  void run();
  void begin_to_follow(const Request& request);
  void look_at_all();
  void hand_over(std::vector<HostSample> samples, model::Id thread);
  void warn(std::string message);

  const std::int64_t program_pid_;
  const std::string session_name_;
  std::unique_ptr<Targets> targets_;  ///< only the sampler's thread uses them
  std::atomic<bool> is_paused_ = false;
  std::atomic<std::uint32_t> is_stopping_ = 0;

  std::mutex mutex_;  // guards what follows
  std::vector<Request> requests_;
  std::vector<HostSample> samples_;
  /// Those of the main thread, until the collector has asked for it.
  std::vector<HostSample> early_samples_;
  model::Id main_thread_ = 0;
  bool is_anything_followed_ = false;
  std::string warning_;

  std::thread thread_;
};

}  // namespace kernlap::collect
