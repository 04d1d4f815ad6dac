#include "collect/recording_window.hpp"

#include <algorithm>
#include <thread>

#include "model/event.hpp"

namespace kernlap::collect {

void RecordingWindow::update(record::Control& control, TickConverter& ticks) {
  const std::uint64_t counted = control.switches;
  const std::uint64_t slots = control.switch_ticks.size();
  if (counted - switches_ > slots) {  // more than were kept: the oldest are lost
    switches_ = counted - slots;
    recent_switches_.clear();
  }
  std::vector<Ticks> moments;  // at which something happened that may change the window
  if (from_tick_ == record::latest_ticks && !is_closed_ && from_ns_ != -model::time_limit_ns) {
    is_closed_ = true;
    changes_.push_back({record::earliest_ticks, true});
  }
  int yields_left = 100;
  for (; switches_ != counted; ++switches_) {
    std::atomic<Ticks>& slot = control.switch_ticks[switches_ % slots];
    for (; slot == record::no_ticks && yields_left > 0;
         --yields_left) {  // counted, and just about to be stored
      std::this_thread::yield();
    }
    const Ticks stored = slot.exchange(record::no_ticks);
    const Ticks tick = stored != record::no_ticks ? stored : ticks.now();
    recent_switches_.push_back(recent_switches_.empty() ? tick
                                                        : std::max(tick, recent_switches_.back()));
    moments.push_back(recent_switches_.back());
  }
  control.switches_read = switches_;
  if (recent_switches_.size() > 4 * slots) {
    recent_switches_.erase(recent_switches_.begin(), recent_switches_.begin() + 2 * slots);
  }

  // A limit is put into ticks once it has passed, when the ticks' rate is known well.
  const std::int64_t now_ns = base::monotonic_ns();
  const auto settle = [&](Ticks& tick, std::int64_t limit_ns) {
    if (tick == record::latest_ticks && limit_ns <= now_ns) {
      ticks.calibrate();
      tick = ticks.to_ticks(limit_ns);
      moments.push_back(tick);
    }
  };
  settle(from_tick_, from_ns_);
  settle(until_tick_, until_ns_);
  always_open_ =
      switches_ == 0 && from_ns_ == -model::time_limit_ns && until_ns_ == model::time_limit_ns;
  note_changes(std::move(moments));
}

void RecordingWindow::note_changes(std::vector<Ticks> moments) {
  std::ranges::sort(moments);
  for (const Ticks tick : moments) {
    if (is_closed_at(tick) != is_closed_) {
      is_closed_ = !is_closed_;
      changes_.push_back({tick, is_closed_});
    }
  }
}

bool RecordingWindow::opens_between(Ticks first, Ticks last) const {
  const Ticks earliest = std::max(first, from_tick_);
  if (earliest > last || earliest >= until_tick_) {
    return false;
  }
  const auto next_switch = std::ranges::upper_bound(recent_switches_, earliest);
  return !is_closed_at(earliest) ||
         (next_switch != recent_switches_.end() && *next_switch <= std::min(last, until_tick_));
}

bool RecordingWindow::is_closed_at(Ticks tick) const {
  const auto later = recent_switches_.end() - std::ranges::upper_bound(recent_switches_, tick);
  return tick < from_tick_ || tick >= until_tick_ ||
         (switches_ - static_cast<std::uint64_t>(later)) % 2 == 1;
}

}  // namespace kernlap::collect
