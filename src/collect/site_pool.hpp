// Gives each distinct site a small index, so that an event need not carry its site.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "model/event.hpp"
#include "model/progress.hpp"

namespace kernlap::collect {

/// Whether the site stands for work that a filter left out.
inline bool is_hidden(const model::Site& site) {
  return (site.flags & model::Site::hidden) != 0;
}

/// The sites in use, each once. A command in flight holds its site; the rest are forgotten now and
/// then, so that sizes which never repeat do not fill the memory.
class SitePool {
 public:
  using Index = std::uint32_t;

  /// The index is valid while it is held, or else until generation() changes.
  Index intern(const model::Site& site);
  [[nodiscard]] std::uint32_t generation() const { return generation_; }
  const model::Site& operator[](Index index) const { return entries_[index].site; }
  [[nodiscard]] bool is_hidden(Index index) const {
    return collect::is_hidden(entries_[index].site);
  }

  void hold(Index index) { ++entries_[index].held; }
  void release(Index index) { --entries_[index].held; }

  /// The site's index in `batch`, to which it is added on first use.
  std::uint32_t index_in(model::Batch& batch, Index index) {
    Entry& entry = entries_[index];
    if (entry.batch != batch_) [[unlikely]] {
      entry.batch = batch_;
      entry.index_in_batch = static_cast<std::uint32_t>(batch.sites.size());
      batch.sites.push_back(entry.site);
    }
    return entry.index_in_batch;
  }
  void next_batch();

  /// What is held, by kernel and queue. Hidden work is left out.
  [[nodiscard]] std::vector<model::InFlight> in_flight() const;

 private:
  struct Entry {
    std::uint64_t held = 0;
    std::uint64_t batch = 0;
    std::uint32_t index_in_batch = 0;
    model::Site site;
  };

  std::vector<Entry> entries_;
  std::vector<Index> free_;
  std::unordered_map<model::Site, Index, model::SiteHash> indices_;
  std::size_t held_at_last_sweep_ = 0;
  std::uint64_t batch_ = 1;
  std::uint32_t generation_ = 1;
};

}  // namespace kernlap::collect
