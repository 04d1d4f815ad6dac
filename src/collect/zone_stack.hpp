// Follows zones from their beginnings to their ends, which a token pairs. Nearly always the zone
// that ends is the innermost of its thread. Coroutines, fibers and annotations' domains also end
// zones further out, or on another thread; docs/zones.md tells users what becomes of those.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collect/assembler.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

class ZoneStack;

struct OpenZone {
  Ticks begin = record::no_ticks;
  std::uint32_t token = 0;
  model::Id zone = 0;
  std::uint32_t generation = 0;       ///< of the SitePool, when `site` was valid; 0 if it is stale
  SitePool::Index site = unwanted;    ///< also if a filter leaves the zone out
  std::uint32_t commands_before = 0;  ///< how many its thread had enqueued when it began
  record::ZoneStyle style = record::ZoneStyle::scoped;
  bool is_recorded = true;  ///< false if it began while the window was closed
  bool is_nested = true;    ///< false if it may overlap its thread's other zones
};

/// What one process's stacks of zones share: the zones that have left their stack without ending,
/// and the ends that did not find their zone on their own thread.
class ZoneJoin {
 public:
  explicit ZoneJoin(Assembler& assembler) : assembler_(assembler) {}

  /// After every ring was read: pairs the ends with their zones.
  void end_pass();
  /// What is still open never ended.
  void finish();

 private:
  friend class ZoneStack;

  struct Detached {
    model::Site site;
    Ticks begin;
    bool is_recorded;
  };
  struct End {
    Ticks tick;
    std::uint64_t pass;  ///< in which it was read
  };

  /// The zone whose path is this one's, cut back wherever a name comes again.
  model::Id folded(model::Id zone);
  void detach(std::uint32_t token, const Detached& zone);
  /// False if no detached zone has this token.
  bool end_detached(std::uint32_t token, Ticks tick);
  void keep_end(std::uint32_t token, Ticks tick);

  Assembler& assembler_;
  std::unordered_set<ZoneStack*> stacks_;
  std::unordered_map<std::uint32_t, Detached> detached_;
  std::unordered_map<std::uint32_t, End> ends_;
  std::unordered_map<model::Id, model::Id> folded_zones_;
  /// Lower tokens may be of zones that began before this reader attached, or before a fork.
  std::uint32_t first_known_token_ = std::numeric_limits<std::uint32_t>::max();
  bool has_forgotten_zones_ = false;
  std::uint64_t pass_ = 0;
};

/// The zones that are open on one thread, outermost first.
class ZoneStack {
 public:
  /// Caches the zone and the site of a name, by the zone around it.
  struct Child {
    model::Id name = 0;
    model::Id parent = 0;
    model::Id zone = 0;
    std::uint32_t generation = 0;
    SitePool::Index site = unwanted;
    bool is_nested = true;
  };

  ZoneStack(Assembler& assembler, ZoneJoin& join);
  ZoneStack(const ZoneStack&) = delete;
  ZoneStack& operator=(const ZoneStack&) = delete;
  ZoneStack(ZoneStack&&) = delete;
  ZoneStack& operator=(ZoneStack&&) = delete;
  ~ZoneStack();

  /// 0 outside all zones.
  [[nodiscard]] model::Id innermost() const { return open_.empty() ? 0 : open_.back().zone; }
  /// What a zone of this name would be, if `thread` began it now.
  const Child& child(model::Id name, model::Id thread);

  void begin(const Child& zone, std::uint32_t token, record::ZoneStyle style, Ticks tick,
             bool is_recorded);
  void end(std::uint32_t token, Ticks tick);

  /// For a zone that the caller follows by itself; begin() does this for the others.
  void note_token(std::uint32_t token);
  void note_command() { ++commands_; }
  /// The ends of the zones past the outermost `kept` may have been dropped.
  void forget(std::size_t kept);
  /// The thread has ended. Its open zones may still end on others.
  void end_thread();

 private:
  friend class ZoneJoin;

  [[nodiscard]] model::Site site_of(model::Id zone, bool is_nested) const;
  [[nodiscard]] model::Id zone_inside(model::Id parent, model::Id name) const;
  void add_span(const OpenZone& zone, Ticks end);
  void detach(const OpenZone& zone);
  void end_out_of_order(std::uint32_t token, Ticks tick);
  void take_ends_of_other_threads();
  void start_folding();
  void renew_paths(std::size_t first);
  void warn_of_doubtful_commands(const OpenZone& zone);

  Assembler& assembler_;
  ZoneJoin& join_;
  model::Id thread_ = 0;
  std::vector<OpenZone> open_;
  std::uint32_t commands_ = 0;
  /// Set once the thread has shown that it interleaves tasks. A name that comes again in a path is
  /// then taken for another task's zone, so that a thousand equal tasks share one row.
  bool folds_paths_ = false;
  std::array<Child, 256> children_{};
};

}  // namespace kernlap::collect
