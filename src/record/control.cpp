#include "record/control.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/thread.hpp"
#include "record/layout.hpp"

namespace kernlap::record {
namespace {

base::File open_control(const std::string& session) {
  return {session + std::string(control_file), base::File::Mode::update};
}

}  // namespace

void Control::wake_collector() {
  if (doorbell.exchange(1) == 0) {
    base::wake_all(doorbell);
  }
}

void Control::set_paused(bool paused) {
  BackOff back_off;
  int attempts = 0;
  for (std::uint64_t count = switches; (count % 2 == 1) != paused; count = switches) {
    if (count - switches_read >= switch_ticks.size() &&
        back_off.wait_for(*this, switches_read, attempts++)) {
      continue;
    }
    if (switches.compare_exchange_strong(count, count + 1)) {
      switch_ticks[count % switch_ticks.size()] = ticks_now(tick_source);
      return;
    }
  }
}

base::Mapping map_control(const std::string& session) {
  base::Mapping mapping = open_control(session).map(0, sizeof(Control));
  if (!mapping || reinterpret_cast<Control*>(mapping.bytes().data())->version != layout_version) {
    return {};
  }
  return mapping;
}

bool collector_is_gone(const std::string& session) {
  const base::File file = open_control(session);
  return file && !file.is_locked_elsewhere();
}

std::string mailbox_name(const std::string& session) {
  return session.substr(session.rfind('/') + 1);
}

bool BackOff::wait_for(Control& control, std::uint64_t read_so_far, int attempt) {
  constexpr std::int64_t limit_ns = KERNLAP_SLOWDOWN * std::int64_t{500'000'000};
  constexpr std::uint32_t enough_passes = 4;
  const std::int64_t now_ns = base::monotonic_ns();
  if (const std::uint32_t heartbeat = control.heartbeat;
      heartbeat_seen_ns_ == 0 || heartbeat != heartbeat_) {
    heartbeat_ = heartbeat;
    heartbeat_seen_ns_ = now_ns;
  }
  if (read_seen_ns_ == 0 || read_so_far != read_so_far_) {
    read_so_far_ = read_so_far;
    read_seen_ns_ = now_ns;
    passes_when_read_ = control.passes;
  }
  const bool has_stopped = now_ns - heartbeat_seen_ns_ > limit_ns;
  const bool passes_us_by =
      now_ns - read_seen_ns_ > limit_ns && control.passes - passes_when_read_ > enough_passes;
  if (has_stopped || passes_us_by || control.has_ended != 0) {
    return false;
  }
  control.wake_collector();
  // Hundreds of writers that kept looking would leave the collector no time to make room.
  std::this_thread::sleep_for(std::chrono::microseconds(50 << std::min(attempt, 9)));
  control.stalled_ns += base::monotonic_ns() - now_ns;
  return true;
}

}  // namespace kernlap::record
