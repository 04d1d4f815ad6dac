// Pairs the beginnings of started ranges with their ends, which any thread may write.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "collect/assembler.hpp"
#include "collect/range_timeline.hpp"
#include "collect/zone_stack.hpp"

namespace kernlap::collect {

/// A program that forgets to end its ranges must not fill the memory.
inline constexpr std::size_t max_open_ranges = std::size_t{1} << 18;

/// One process's ranges and zones that may end on another thread than they began on.
class RangeJoin {
 public:
  explicit RangeJoin(Assembler& assembler) : zones(assembler), assembler_(assembler) {}

  void begin(std::uint64_t number, const model::Site& site, Ticks tick, bool wanted);
  void end(std::uint64_t number, Ticks tick) { ends_.push_back({number, tick, 0}); }

  /// After every ring was read: pairs the ends with their beginnings.
  void end_pass();
  void finish();

  RangeTimeline timeline;
  ZoneJoin zones;

 private:
  struct Open {
    model::Site site;
    Ticks begin;
    bool wanted;
  };
  struct End {
    std::uint64_t number;
    Ticks tick;
    int passes;
  };

  Assembler& assembler_;
  std::unordered_map<std::uint64_t, Open> open_;
  std::vector<End> ends_;
};

/// Records a range whose end did not come, and warns of it.
void add_endless_range(Assembler& assembler, const model::Site& site, Ticks begin);
void warn_of_stray_end(Assembler& assembler);

}  // namespace kernlap::collect
