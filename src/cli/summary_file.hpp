#pragma once

#include <cstdint>
#include <string>

#include "analyze/totals/totals_accumulator.hpp"
#include "base/file.hpp"
#include "model/sink.hpp"

namespace kernlap::cli {

/// A trace that holds totals in place of events. It is replaced whole every second, so it stays
/// small and always opens.
class SummaryFile final : public model::Sink {
 public:
  SummaryFile(std::string path, analyze::TotalsAccumulator& tallier)
      : path_(std::move(path)), tallier_(tallier) {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    tallier_.on_batch(catalog, batch);
  }
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override;

 private:
  std::string path_;
  analyze::TotalsAccumulator& tallier_;
  std::int64_t next_ns_ = 0;
  // Each version of the file is locked, so that no second run takes the path. The one before stays
  // locked too, as such a run may have opened it just before it was replaced.
  base::File current_version_;
  base::File previous_version_;
  std::string error_;  ///< of the latest attempt
};

}  // namespace kernlap::cli
