// All that the passes learn from one batch. It refers to nothing else, so they may read it on
// another thread while the next batch is added up.
#pragma once

#include <cstdint>
#include <vector>

#include "analyze/timeline/ordered_stream.hpp"
#include "analyze/timeline/pass.hpp"

namespace kernlap::analyze {

struct Portion {
  struct FirstStart {
    std::uint32_t totals_index;
    std::int64_t start_ns;
  };
  struct Wait {
    model::Id thread;
    Stretch time;
  };

  // Of the catalog.
  std::size_t device_count = 0;
  std::size_t thread_count = 0;
  bool is_imported = false;

  std::vector<KeyTimes> new_keys;  ///< those that RunTotals::by_key has gained
  std::vector<FirstStart> first_starts;
  std::vector<Wait> waits;          ///< they are too many to be put in order
  std::vector<Stretch> unrecorded;  ///< in the order of time
  Arrivals events;
};

}  // namespace kernlap::analyze
