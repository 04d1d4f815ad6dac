// Joins one process's host calls with their work on devices, for every back end alike. Each piece
// of work becomes one model::Command. record/calls_and_work.hpp is the agents' side of this.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "collect/assembler.hpp"
#include "collect/call_table.hpp"
#include "collect/definition_table.hpp"
#include "collect/recording_window.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// What the pieces of one record::WorkRecord have in common.
struct WorkDescription {
  record::Id backend = 0;
  record::Id operation = 0;
  record::Id queue = 0;
  std::uint16_t flags = 0;  ///< record::WorkRecord's
  std::uint16_t size_count = 0;
  record::Sizes sizes{};
  // These two tell by when the work had ended. They are known only for a device's own clock.
  Ticks observed = record::no_ticks;
  std::int64_t observed_ns = 0;
};

/// Either half may come first, as the two may be in different rings. Either may also stay alone: a
/// kernel that never ends has only its call, and work whose call was not seen has none.
class WorkJoin {
 public:
  WorkJoin(Assembler& assembler, const RecordingWindow& window, DefinitionTable& definitions)
      : assembler_(assembler), window_(window), definitions_(definitions) {}

  /// The calls of a back end. The table stays valid as long as this object.
  CallTable& calls_of(record::Id backend) {
    if (latest_calls_ == nullptr || backend != latest_backend_) [[unlikely]] {
      latest_backend_ = backend;
      // Each table may grow large, so the ids of a damaged ring must not get one each.
      latest_calls_ = &calls_by_backend_[definitions_.backend(backend)];
    }
    return *latest_calls_;
  }

  /// Keeps a call like `kind`, but with these times, until its work comes. It takes a hold on the
  /// `held_site`.
  [[gnu::always_inline]] void add_call(CallTable& calls, const KeptCall& kind,
                                       const CallTimes& times) {
    // Work that describes itself waits only so long for its call, and may have gone ahead.
    if (kind.owns != record::OwnedWork::as_described && calls.find(times.id) != nullptr) {
      return;
    }
    if (kind.held_site != unwanted) {
      assembler_.sites.hold(kind.held_site);
    }
    keep(calls, kind, times);
  }

  void add_work(CallTable& calls, const WorkDescription& work, const record::WorkPiece& piece,
                bool has_failed) {
    if (!join_if_call_is_known(calls, work, piece, has_failed)) [[unlikely]] {
      wait_for_call(work, piece, has_failed);
    }
  }

  /// Call it after every ring was read. It tries again the work that came before its call.
  void end_pass();
  /// The process has ended, so a call that still waits for its work is unfinished.
  void finish();

 private:
  struct EarlyWork {
    WorkDescription description;
    record::WorkPiece piece;
    bool has_failed;
    std::uint64_t pass;  ///< in which it was read
    std::int64_t since_ns;
  };
  /// Caches the site of work that describes itself, by all that it and its call say.
  struct CachedSite {
    std::array<std::uint64_t, 4> key{};
    record::Sizes sizes{};
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
  };

  [[gnu::always_inline]] void keep(CallTable& calls, const KeptCall& kind, const CallTimes& times) {
    KeptCall& slot = calls.add(times.id, kind.owns, [this](const KeptCall& old) { give_up(old); });
    // The times go straight from registers into the slot. Copying a finished call would stall.
    slot = kind;
    slot.times.id = times.id;
    slot.times.begin = times.begin;
    slot.times.end = times.end;
  }
  bool join_if_call_is_known(CallTable& calls, const WorkDescription& work,
                             const record::WorkPiece& piece, bool has_failed);
  void join(const KeptCall& call, const WorkDescription& work, const record::Stamps& stamps,
            bool has_failed);
  void join_without_call(const EarlyWork& work);
  void wait_for_call(const WorkDescription& work, const record::WorkPiece& piece, bool has_failed);
  void settle_early_work(std::int64_t alone_before_ns);
  [[nodiscard]] bool reaches_recorded_time(const KeptCall& call, const WorkDescription& work,
                                           const record::Stamps& stamps) const;
  SitePool::Index own_site_of(const WorkDescription& work, const KeptCall& call);
  void give_up(const KeptCall& call);

  Assembler& assembler_;
  const RecordingWindow& window_;
  DefinitionTable& definitions_;
  std::map<model::BackendId, CallTable> calls_by_backend_;
  record::Id latest_backend_ = 0;
  CallTable* latest_calls_ = nullptr;
  std::vector<EarlyWork> early_work_;
  std::vector<CachedSite> cached_sites_;
  std::uint64_t pass_ = 0;
};

}  // namespace kernlap::collect
