// What the two timeline formats share: which track each event goes on. Viewers take slices that
// overlap on one track for nested, without a word, so such slices get lanes of their own.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <vector>

#include "analyze/summary_builder.hpp"
#include "export/event_columns.hpp"
#include "export/exporter.hpp"
#include "export/site_cache.hpp"

namespace kernlap::exports {

struct Track {
  enum class Type : std::uint8_t { process, thread, lane, counter };

  Type type = Type::lane;
  std::int64_t pid = 0;  ///< these two are the real ones, unless two hosts or images share them
  std::int64_t tid = 0;
  std::size_t process = 0;  ///< the index of its process's track
  std::string name;
};

/// What many slices show alike.
struct SliceLabel {
  std::string name;
  const char* category = "";
  std::vector<std::pair<const char*, Cell>> arguments;
};

struct Slice {
  std::int64_t begin_ns;  ///< since the earliest run started
  std::int64_t end_ns;
  std::uint32_t track;
  std::uint32_t label;
  std::int64_t flow;  ///< an arrow's number: above 0 where it leaves, below 0 where it arrives
  model::Status status;
};

class Timeline : public Exporter {
 public:
  [[nodiscard]] bool accounts_for_all_time() const final { return summary_.has_value(); }
  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) final;
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) final;
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) final;

 protected:
  /// Has the run analysed, and adds a track for each device with the causes of its idle time.
  void show_causes();
  /// After the last run, it adds the findings to the first of those tracks.
  void write_findings();

  /// Tracks are numbered from 0 in the order given. One that is given again has a new name.
  virtual void write_track(std::size_t index, const Track& track) = 0;
  /// The bytes that the format writes for each slice with this label.
  virtual std::string encode_label(const SliceLabel& label) = 0;
  [[nodiscard]] const std::string& label_of(const Slice& slice) const {
    return labels_[slice.label];
  }
  /// On each track, slices begin in the order of time and nest.
  virtual void begin_slice(const Slice& slice) = 0;
  virtual void end_slice(const Slice& slice) = 0;
  virtual void write_instant(const Slice& slice, std::optional<double> value) = 0;
  virtual void write_counter(std::size_t track, std::int64_t time_ns, double value) = 0;

 private:
  /// Tracks on which nothing overlaps. The first few are filled in order, as they are looked at.
  struct Lanes {
    using Lane = std::pair<std::int64_t, std::uint32_t>;  ///< when it is free again, and its track
    std::string name;
    std::size_t process = 0;
    std::vector<Lane> first;
    std::priority_queue<Lane, std::vector<Lane>, std::greater<>> others;
  };
  enum class LaneUse : std::uint8_t { queue, builds, ranges, samples, idle };
  /// Where the events of a site go.
  struct Places {
    std::uint32_t thread = 0;
    Lanes* lanes = nullptr;
    std::uint32_t label = 0;  ///< that of the host's call is the next
  };
  struct MemoryCounter {
    std::uint32_t track = 0;
    double held_bytes = 0;
    std::vector<std::pair<std::int64_t, std::int64_t>> changes;  ///< unwritten times and bytes
  };
  struct Gap {
    model::Id device;
    analyze::Stretch time;
    analyze::IdleCause cause;
  };

  std::uint32_t add_track(Track track);
  std::uint32_t process_track(const model::Catalog& catalog, model::Id process);
  std::uint32_t thread_track(const model::Catalog& catalog, model::Id thread);
  Lanes& queue_lanes(const model::Catalog& catalog, const model::Site& site);
  Lanes& host_lanes(const model::Catalog& catalog, const model::Site& site);
  std::uint32_t lane_for(Lanes& lanes, const Slice& slice);
  std::uint32_t add_label(const SliceLabel& label);
  void add_labels(const model::Catalog& catalog, const model::Site& site);
  Places places_for(const model::Catalog& catalog, const model::Site& site);
  void forget_sites();
  void add_span(const model::Catalog& catalog, const model::Site& site, const model::Span& span,
                const Places& places);
  void write_nested();
  /// `wanted` if it is free, and otherwise a number that no real process or thread has.
  std::int64_t unique(std::int64_t wanted, std::set<std::int64_t>& taken);

  // These are in timeline_insights.cpp.
  Places places_of_samples(const model::Catalog& catalog, const model::Site& site);
  void add_sample(const model::Span& sample, const Places& places);
  void add_memory_change(const model::Catalog& catalog, const model::Site& site,
                         const model::Span& call);
  void write_memory(MemoryCounter& counter);
  void write_gaps(const model::Catalog& catalog);

  std::optional<analyze::SummaryBuilder> summary_;
  std::optional<std::uint32_t> findings_track_;
  SiteDescriber describer_;
  std::int64_t origin_ns_ = 0;
  std::int64_t flows_ = 0;
  std::size_t track_count_ = 0;
  std::set<std::int64_t> pids_;
  std::set<std::int64_t> tids_;
  std::int64_t spare_id_ = std::int64_t{1} << 22;  ///< above every pid that Linux gives

  // Of the present run.
  std::map<std::size_t, Track> tracks_;
  std::map<model::Id, std::uint32_t> processes_;
  std::map<model::Id, std::uint32_t> threads_;
  std::map<std::pair<model::Id, model::Id>, std::uint32_t> counters_;  ///< by process and name
  std::map<std::pair<LaneUse, model::Id>, Lanes> lanes_;  ///< with the id of what they are for
  std::map<std::pair<model::Id, model::Id>, MemoryCounter> memory_;  ///< by process and device
  SiteCache<Places> places_;
  std::vector<std::string> labels_;

  // Of the present batch.
  std::vector<Slice> nested_;                           ///< slices on the track of their thread
  std::vector<std::pair<Slice, Lanes*>> loose_;         ///< slices that still need a lane
  std::map<const Lanes*, std::size_t> latest_samples_;  ///< for each thread, an index of `loose_`
  std::vector<Gap> gaps_;
};

}  // namespace kernlap::exports
