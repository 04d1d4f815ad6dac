#include "record/control.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "platform/thread.hpp"
#include "record/layout.hpp"

namespace kernlap::record {
namespace {

platform::File open_control(const std::string& session) {
  return {session + std::string(control_file), platform::File::Mode::update};
}

}  // namespace

void Control::wake_collector() {
  if (doorbell.exchange(1) == 0) {
    platform::wake_all(doorbell);
  }
}

void Control::set_paused(bool paused) {
  Patience patience;
  int attempts = 0;
  for (std::uint64_t count = switches; (count % 2 == 1) != paused; count = switches) {
    if (count - switches_read >= switch_ticks.size() && patience.wait_for(*this, attempts++)) {
      continue;
    }
    if (switches.compare_exchange_strong(count, count + 1)) {
      switch_ticks[count % switch_ticks.size()] = platform::read_ticks(tick_source);
      return;
    }
  }
}

platform::Mapping map_control(const std::string& session) {
  platform::Mapping mapping = open_control(session).map(0, sizeof(Control));
  if (!mapping || reinterpret_cast<Control*>(mapping.bytes().data())->version != layout_version) {
    return {};
  }
  return mapping;
}

bool collector_is_alive(const std::string& session) {
  const platform::File file = open_control(session);
  // A process that is out of descriptors cannot open the file, but can still see it.
  return file ? file.is_locked_elsewhere() : platform::exists(session);
}

bool Patience::wait_for(Control& control, int attempt) {
  constexpr std::int64_t limit_ns = KERNLAP_SLOWDOWN * std::int64_t{500'000'000};
  const std::int64_t now_ns = platform::monotonic_ns();
  if (const std::uint32_t heartbeat = control.heartbeat;
      since_ns_ == 0 || heartbeat != heartbeat_) {
    heartbeat_ = heartbeat;
    since_ns_ = now_ns;
  }
  if (now_ns - since_ns_ > limit_ns) {
    return false;
  }
  control.wake_collector();
  // Hundreds of writers that kept looking would leave the collector no time to make room.
  std::this_thread::sleep_for(std::chrono::microseconds(50 << std::min(attempt, 9)));
  control.stalled_ns += platform::monotonic_ns() - now_ns;
  return true;
}

}  // namespace kernlap::record
