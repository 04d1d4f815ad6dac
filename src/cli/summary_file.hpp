// Writes the trace of `kernlap run --summary-only`.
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
  SummaryFile(std::string path, analyze::TotalsAccumulator& accumulator)
      : path_(std::move(path)), accumulator_(accumulator) {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    accumulator_.on_batch(catalog, batch);
  }
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override;

 private:
  void replace_file(const model::Catalog& catalog, const model::Progress& progress);

  std::string path_;
  analyze::TotalsAccumulator& accumulator_;
  std::int64_t next_write_ns_ = 0;
  // Each version of the file is locked, so that no second run takes the path. The one before stays
  // locked too, as such a run may have opened it just before it was replaced.
  base::File current_version_;
  base::File previous_version_;
  std::string error_;  ///< of the latest attempt
};

}  // namespace kernlap::cli
