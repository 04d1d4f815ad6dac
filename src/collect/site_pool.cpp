#include "collect/site_pool.hpp"

namespace kernlap::collect {

SitePool::Index SitePool::intern(const model::Site& site) {
  const auto [place, is_new] = indices_.try_emplace(site);
  if (is_new) {
    if (free_.empty()) {
      free_.push_back(static_cast<Index>(entries_.size()));
      entries_.emplace_back();
    }
    place->second = free_.back();
    free_.pop_back();
    entries_[place->second] = {.site = site};
  }
  return place->second;
}

void SitePool::next_batch() {
  ++batch_;
  constexpr std::size_t spare_sites = 16384;
  if (indices_.size() < (2 * held_at_last_sweep_) + spare_sites) {
    return;
  }
  std::erase_if(indices_, [&](const auto& pair) {
    const bool is_unused = entries_[pair.second].held == 0;
    if (is_unused) {
      free_.push_back(pair.second);
    }
    return is_unused;
  });
  held_at_last_sweep_ = indices_.size();
  ++generation_;
}

std::vector<model::InFlight> SitePool::in_flight() const {
  std::unordered_map<model::Site, std::size_t, model::SiteHash> places;
  std::vector<model::InFlight> list;
  for (const Entry& entry : entries_) {
    if (entry.held != 0 && !collect::is_hidden(entry.site)) {
      model::Site site = entry.site;
      site.dimensions = 0;
      site.global = {};
      site.local = {};
      site.bytes = 0;
      const auto [place, is_new] = places.try_emplace(site, list.size());
      if (is_new) {
        list.push_back({site, 0});
      }
      list[place->second].count += entry.held;
    }
  }
  return list;
}

}  // namespace kernlap::collect
