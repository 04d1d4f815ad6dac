#pragma once

#include <cstdint>
#include <string>

#include "analyze/tallier.hpp"
#include "platform/file.hpp"
#include "trace/sink.hpp"

namespace kernlap::cli {

/// A trace that holds totals in place of events. It is replaced whole every second, so it stays
/// small and always opens.
class SummaryFile final : public trace::Sink {
 public:
  SummaryFile(std::string path, analyze::Tallier& tallier)
      : path_(std::move(path)), tallier_(tallier) {}

  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override {
    tallier_.on_batch(catalog, batch);
  }
  void on_progress(const trace::Catalog& catalog, const trace::Progress& progress) override;

 private:
  std::string path_;
  analyze::Tallier& tallier_;
  std::int64_t next_ns_ = 0;
  // Each version of the file is locked, so that no second run takes the path. The one before stays
  // locked too, as such a run may have opened it just before it was replaced.
  platform::File current_version_;
  platform::File previous_version_;
  std::string error_;  ///< of the latest attempt
};

}  // namespace kernlap::cli
