// Joins the parts that explain a run, for the Timeline that feeds them.
//
//   batch ─┬─► waits ──────────────────────► IdleAccounts ─► ledgers, culprits ─┐
//          ├─► ordered stream (the rest) ──►                                    ├─► RunCauses
//          └─► Excerpt ─► a Replay for each Change ─► trials ───────────────────┘
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analyze/causes/culprits.hpp"
#include "analyze/causes/excerpt.hpp"
#include "analyze/causes/idle_accounts.hpp"
#include "analyze/timeline/portion.hpp"

namespace kernlap::analyze {

class CauseAnalysis {
 public:
  /// Takes all that it needs of a batch, and adds its waits, samples and ranges to the portion.
  void begin_batch(const model::Catalog& catalog, const model::Batch& batch, Portion& portion);

  /// The event for a timed command of the present batch.
  [[gnu::always_inline]] TimelineEvent event_of(Role role, std::uint32_t totals_index,
                                                const model::Command& command) const {
    const Origin& origin = origins_[command.site];
    std::uint8_t flags = origin.flags;
    if (!waiters_.empty() && is_waiter(command.id, origin.process)) {
      flags |= TimelineEvent::awaits_others;
    }
    return {command.start_ns, command.end_ns, command.call_begin_ns, totals_index, role, flags,
            origin.thread,    origin.queue};
  }

  /// It is the last call, and comes after the passes have finished. Nothing after `end_ns` counts.
  RunCauses finish(const model::Catalog& catalog, IdleAccounts& accounts, std::int64_t end_ns,
                   const RunTotals& run);

 private:
  enum class SpanUse : std::uint8_t { none, wait, sample, operator_range, long_range };

  /// What is looked up once for each site of a batch.
  struct Origin {
    model::Id thread = 0;
    model::Id queue = 0;
    model::Id process = 0;
    std::uint32_t label = 0;
    std::uint8_t flags = 0;
    SpanUse use = SpanUse::none;
    bool call_is_wait = false;
  };

  Origin origin_of(const model::Catalog& catalog, const model::Site& site);
  void add_spans(const model::Batch& batch, Portion& portion);
  void add_waiters(const model::Batch& batch);

  /// Calls with consecutive ids get consecutive slots, so that they do not displace each other.
  [[nodiscard]] static std::size_t slot_of(model::CallId id, model::Id process) {
    constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
    return (id + ((((id / waiter_slots) + process) * mixer) >> 32)) % waiter_slots;
  }
  [[nodiscard]] bool is_waiter(model::CallId id, model::Id process) const {
    return id != 0 && waiters_[slot_of(id, process)] == id;
  }

  static constexpr std::size_t waiter_slots = std::size_t{1} << 17;

  Excerpt excerpt_;
  std::vector<Origin> origins_;  ///< for each site of the present batch
  /// The latest calls that were told to wait for others. It is empty until there is one.
  std::vector<model::CallId> waiters_;
  std::map<SampleLabel, std::uint32_t> sample_labels_;
};

}  // namespace kernlap::analyze
