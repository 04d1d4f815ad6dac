// Cuts the batches of one run down to a selection and a window of time.
#pragma once

#include <cstdint>

#include "model/catalog.hpp"
#include "model/event.hpp"
#include "model/extent.hpp"
#include "model/selection.hpp"

namespace kernlap::imports {

/// An event belongs to the window in which it begins.
class BatchFilter {
 public:
  /// With `keeps_hidden`, work that is left out but occupies a part of the window stays in the
  /// batch as Site::hidden, and so do the unrecorded stretches and the selected ranges that were
  /// open when the window began. Without it, all of these are removed.
  BatchFilter(const model::Selection& selection, const model::Window& window, bool keeps_hidden);

  /// Returns `batch` itself if nothing is to be cut, and else one that is valid until the next
  /// call.
  const model::Batch& apply(const model::Catalog& catalog, const model::Batch& batch);
  /// Whether the selection shows the events of this site.
  bool shows(const model::Catalog& catalog, const model::Site& site);

  /// Whether the recording itself marked hidden work or an unrecorded stretch.
  [[nodiscard]] bool saw_omissions() const { return saw_omissions_; }
  /// The end of the latest command, of the batches that had to be cut; else model::missing.
  [[nodiscard]] std::int64_t last_command_end_ns() const { return last_command_end_ns_; }

 private:
  enum class Fate : std::uint8_t { shown, hidden, removed };

  [[nodiscard]] Fate fate_of(const model::Site& site, bool is_selected, std::int64_t begin_ns,
                             std::int64_t end_ns) const;

  model::Selector selector_;
  model::Window window_;
  bool cuts_events_;
  bool keeps_hidden_;
  bool saw_omissions_ = false;
  std::int64_t last_command_end_ns_ = model::missing;
  model::Batch kept_;
};

}  // namespace kernlap::imports
