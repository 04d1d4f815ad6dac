// Keeps the beginning of a run whole, in bounded memory, so that it can be replayed.
#pragma once

#include <cstdint>

#include "model/catalog.hpp"
#include "model/event.hpp"

namespace kernlap::analyze {

/// Whether the host's call for a command of this site waited for it.
constexpr bool blocks_its_call(const model::Site& site) {
  using model::Site;
  return (site.flags & (Site::blocking | Site::refused | Site::shares_call)) == Site::blocking;
}

inline model::Id process_of_site(const model::Catalog& catalog, const model::Site& site) {
  return site.thread != 0 ? catalog.threads[site.thread].process
                          : catalog.queues[site.queue].process;
}

class Excerpt {
 public:
  static constexpr std::size_t max_commands = std::size_t{1} << 14;
  static constexpr std::size_t max_spans = std::size_t{1} << 15;

  void add(const model::Batch& batch);

  /// The timed commands, the waits, builds and other calls, the samples and the long ranges.
  [[nodiscard]] const model::Batch& events() const { return events_; }
  /// Events that end after this may be missing.
  [[nodiscard]] std::int64_t whole_until_ns() const { return whole_until_ns_; }
  [[nodiscard]] bool is_whole_run() const { return whole_until_ns_ == model::time_limit_ns; }

 private:
  model::Batch events_;
  std::int64_t whole_until_ns_ = model::time_limit_ns;
  bool is_closed_ = false;
};

}  // namespace kernlap::analyze
