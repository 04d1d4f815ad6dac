#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "collect/assembler.hpp"
#include "collect/definition_table.hpp"
#include "collect/recording_window.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// One process's Issue and Activity records, joined by their correlation. Either may come alone: a
/// graph's one call has many activities, and a kernel that never ended has none.
class ActivityJoin {
 public:
  ActivityJoin(Assembler& assembler, const RecordingWindow& gate, DefinitionTable& definitions)
      : assembler_(assembler), gate_(gate), definitions_(definitions) {}

  /// `site` has what the call itself tells: its name, thread and zone.
  void issue(const record::Issue& issue, const model::Site& site);
  void activity(const record::Activity& activity, std::size_t size_count);

  /// After every ring was read: tries again the activities that came before their call.
  void end_pass();
  void finish();

 private:
  struct Call {
    std::int64_t begin = model::missing;
    std::int64_t end = model::missing;
    std::uint32_t correlation = 0;
    model::Id call = 0;
    model::Id thread = 0;
    model::Id zone = 0;
    SitePool::Index held = unwanted;  ///< while a kernel is certain to come
    bool is_wanted = false;
    bool was_joined = true;
    bool has_several = false;
    std::uint8_t blocks = 0;  ///< Issue::blocking or Issue::blocks_if_pageable, or neither
  };
  struct Early {
    record::Activity activity;
    std::size_t size_count;
    std::int64_t since_ns;
  };
  struct KnownSite {
    std::array<std::uint64_t, 3> key{};
    std::array<std::uint64_t, 6> sizes{};
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
  };

  Call* find(std::uint32_t correlation);
  void settle_early(std::int64_t alone_before_ns);
  void store(const Call& call);
  void join(const record::Activity& activity, std::size_t size_count, Call& call);
  SitePool::Index site_of(const record::Activity& activity, std::size_t size_count,
                          const Call& call);
  void give_up(Call& call);

  Assembler& assembler_;
  const RecordingWindow& gate_;
  DefinitionTable& definitions_;
  std::vector<Call> recent_;             ///< by correlation, wrapped
  std::map<std::uint32_t, Call> older_;  ///< those pushed out that may still be needed
  std::vector<Early> early_;
  std::vector<KnownSite> sites_;
};

}  // namespace kernlap::collect
