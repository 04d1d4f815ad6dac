// Remembers when started ranges were open, so that they can label the work of every thread.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "collect/tick_converter.hpp"
#include "model/event.hpp"

namespace kernlap::collect {

/// Says which of a process's started ranges were open at a recent tick. It may be told of their
/// beginnings and ends in any order, and more than once.
class RangeTimeline {
 public:
  /// Ranges of further names are timed, but label nothing.
  static constexpr std::size_t max_names = 16;
  /// Stands for all those further names.
  static constexpr model::Id too_many = std::numeric_limits<model::Id>::max();

  struct Name {
    model::Id id;
    std::uint32_t open_ranges;
  };
  /// A time in which no range began or ended. The names are in the order in which they opened.
  struct Stretch {
    Ticks first_tick;
    Ticks last_tick;
    const std::vector<Name>& names;  ///< valid until the next call
  };

  void begin(std::uint64_t number, model::Id name, Ticks tick);
  void end(std::uint64_t number, Ticks tick);
  /// Nothing more will be said of this range.
  void forget(std::uint64_t number) { ranges_.erase(number); }
  /// Forgets the oldest stretches.
  void end_pass();

  /// 0 until a range begins. Changes whenever an answer of at() may have.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  Stretch at(Ticks tick);

 private:
  struct Range {
    std::optional<Ticks> begin;
    std::optional<Ticks> end;
    model::Id name = 0;
  };
  struct Change {
    Ticks tick;
    std::uint64_t number;
    bool opens;
  };

  Range* find_or_add(std::uint64_t number);
  void apply_changes();

  std::unordered_map<std::uint64_t, Range> ranges_;
  std::vector<Change> changes_;
  /// By the first tick of each stretch.
  std::map<Ticks, std::vector<Name>> stretches_{{record::earliest_ticks, {}}};
  std::uint64_t version_ = 0;
};

}  // namespace kernlap::collect
