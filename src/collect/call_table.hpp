// Holds one back end's host calls until their work comes, and finds them by their ids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "collect/assembler.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// A host call, with what its work will need of it.
struct KeptCall {
  CallTimes times;
  /// Of work that the call describes; null for other calls.
  const std::shared_ptr<ClockedDevice>* device = nullptr;
  /// The call holds this site while a piece of work is certain to come, which shows as in flight.
  SitePool::Index held_site = unwanted;
  // These four go into the site of work that describes itself.
  model::Id name = 0;
  model::Id thread = 0;
  model::Id zone = 0;
  model::Id stack = 0;
  std::uint16_t flags = 0;  ///< record::CallRecord's
  record::OwnedWork owns = record::OwnedWork::none;
  /// If it is not, its work is kept as hidden work, and only if it runs on into a recorded stretch.
  bool is_recorded = false;
  bool has_had_work = false;

  /// Whether work may still come for it, so that it must not be forgotten.
  [[nodiscard]] bool is_awaited() const {
    return owns == record::OwnedWork::any_number ||
           (owns != record::OwnedWork::none && !has_had_work);
  }
};

/// Work ends in about the order of its calls, and ids mostly count up. So a call gets the slot that
/// its id points to, and stays there until a later call needs the slot. If it is still awaited
/// then, it moves to a map, so that one stuck command holds up no other.
class CallTable {
 public:
  /// Null if the call is not here. The result is valid until the next call of add().
  KeptCall* find(model::CallId id) {
    if (KeptCall& slot = slot_for(id); slot.times.id == id) [[likely]] {
      return id != 0 ? &slot : nullptr;
    }
    return displaced_.empty() ? nullptr : find_displaced(id);
  }

  /// Returns the slot for a new call, which the caller fills in. `give_up` gets a call that is
  /// still awaited, if one has to be forgotten to keep the memory bounded.
  KeptCall& add(model::CallId id, record::OwnedWork owns, auto give_up) {
    if (owns == record::OwnedWork::as_described) {
      ++described_calls_;
    } else if (slots_.size() < slots_for_loose_calls) [[unlikely]] {
      resize(slots_for_loose_calls);
    }
    if (slot_for(id).is_awaited()) [[unlikely]] {
      if (std::optional<KeptCall> forgotten = clear_slot_for(id)) {
        give_up(*forgotten);
      }
    }
    return slot_for(id);
  }

  /// Notes that a call has got a piece of its work. It must not be used afterwards.
  void note_work(KeptCall& call) {
    call.has_had_work = true;
    if (call.owns == record::OwnedWork::as_described) {
      --described_calls_;
    }
    if (!displaced_.empty() && !call.is_awaited()) [[unlikely]] {
      displaced_.erase(model::CallId{call.times.id});
    }
  }

  /// Removes the calls that are still awaited, and returns them in the order of their ids.
  std::vector<KeptCall> take_awaited();

 private:
  /// A call that does not describe its work may get a second piece, and a driver may hand its work
  /// over late and in bulk. So a back end with such calls keeps many of them at hand.
  static constexpr std::size_t slots_for_loose_calls = std::size_t{1} << 15;

  KeptCall& slot_for(model::CallId id) {
    // An agent may count for each queue, and name the queue in the high bits. This keeps the runs
    // of two such queues apart.
    constexpr std::uint64_t golden_ratio = 0x9e3779b1;
    return slots_[(id + ((id >> 40) * golden_ratio)) & slot_mask_];
  }
  KeptCall* find_displaced(model::CallId id);
  /// Returns a call that had to be forgotten for it.
  std::optional<KeptCall> clear_slot_for(model::CallId id);
  void resize(std::size_t slot_count);

  std::vector<KeptCall> slots_ = std::vector<KeptCall>(16);
  std::size_t slot_mask_ = slots_.size() - 1;
  std::map<model::CallId, KeptCall> displaced_;
  /// How many calls of OwnedWork::as_described are awaited. The program itself holds something for
  /// each of them, so they need no limit.
  std::size_t described_calls_ = 0;
};

}  // namespace kernlap::collect
