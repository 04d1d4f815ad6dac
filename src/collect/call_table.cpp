#include "collect/call_table.hpp"

#include <algorithm>
#include <utility>

namespace kernlap::collect {

KeptCall* CallTable::find_displaced(model::CallId id) {
  const auto found = displaced_.find(id);
  return found != displaced_.end() ? &found->second : nullptr;
}

void CallTable::resize(std::size_t slot_count) {
  const std::vector<KeptCall> old_slots = std::exchange(slots_, std::vector<KeptCall>(slot_count));
  slot_mask_ = slot_count - 1;
  // The size grows by a power of two, so calls that had different slots get different ones.
  for (const KeptCall& call : old_slots) {
    if (call.owns != record::OwnedWork::none) {
      slot_for(call.times.id) = call;
    }
  }
}

std::optional<KeptCall> CallTable::clear_slot_for(model::CallId id) {
  if (4 * described_calls_ > slots_.size()) {
    resize(2 * slots_.size());
  }
  const KeptCall occupant = std::exchange(slot_for(id), {});
  if (!occupant.is_awaited()) {
    return std::nullopt;
  }
  std::optional<KeptCall> forgotten;
  constexpr std::size_t max_loose_calls = std::size_t{1} << 18;
  if (!displaced_.try_emplace(occupant.times.id, occupant).second) {
    forgotten = occupant;  // only a damaged ring has one id twice
  } else if (displaced_.size() > max_loose_calls + described_calls_) {
    forgotten = displaced_.extract(displaced_.begin()).mapped();
  }
  if (forgotten && forgotten->owns == record::OwnedWork::as_described) {
    --described_calls_;
  }
  return forgotten;
}

std::vector<KeptCall> CallTable::take_awaited() {
  std::vector<KeptCall> awaited;
  awaited.reserve(displaced_.size());
  for (const auto& [id, call] : displaced_) {
    awaited.push_back(call);
  }
  for (const KeptCall& call : slots_) {
    if (call.is_awaited()) {
      awaited.push_back(call);
    }
  }
  std::ranges::sort(awaited, {}, [](const KeptCall& call) { return call.times.id; });
  *this = {};
  return awaited;
}

}  // namespace kernlap::collect
