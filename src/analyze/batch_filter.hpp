#pragma once

#include <cstdint>
#include <optional>

#include "model/catalog.hpp"
#include "model/event.hpp"
#include "model/selection.hpp"

namespace kernlap::analyze {

/// Cuts the batches of one run down to a selection and a window of time. An event belongs to the
/// window in which it begins.
class BatchFilter {
 public:
  /// With `keeps_hidden`, work that is left out but occupies a part of the window stays in the
  /// batch as Site::hidden, and so do the unrecorded stretches. Without it, both are removed.
  BatchFilter(const model::Selection& selection, std::optional<std::int64_t> from_ns,
              std::optional<std::int64_t> to_ns, bool keeps_hidden);

  void apply(const model::Catalog& catalog, model::Batch& batch);
  /// Whether the selection shows the events of this site.
  bool shows(const model::Catalog& catalog, const model::Site& site);

  /// Whether the recording itself marked hidden work or an unrecorded stretch.
  [[nodiscard]] bool saw_marks() const { return saw_marks_; }
  /// The end of the latest command, of the batches that had to be cut; else model::missing.
  [[nodiscard]] std::int64_t latest_ns() const { return latest_ns_; }

 private:
  enum class Fate : std::uint8_t { shown, hidden, removed };

  [[nodiscard]] Fate fate_of(const model::Site& site, bool is_selected, std::int64_t begin_ns,
                             std::int64_t end_ns) const;

  model::Selector selector_;
  std::int64_t from_ns_;
  std::int64_t to_ns_;
  bool cuts_events_;
  bool keeps_hidden_;
  bool saw_marks_ = false;
  std::int64_t latest_ns_ = model::missing;
};

}  // namespace kernlap::analyze
