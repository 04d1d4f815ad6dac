// Writes a .klap file, in the latest format.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "klap/batch_codec.hpp"
#include "klap/catalog_codec.hpp"
#include "klap/chunk.hpp"
#include "model/sink.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::klap {

/// Turns a recording into the bytes of a .klap file. The file is whole once a Progress that has
/// `ended` was written. Each list of a batch holds at most max_batch_events.
class TraceWriter final : public model::Sink {
 public:
  /// Takes the next bytes of the file, always whole chunks. What it throws passes through.
  using Output = std::function<void(std::string_view)>;

  explicit TraceWriter(Output output);

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override;

  /// Writes what is new in the catalog. The other calls do that too.
  void write_catalog(const model::Catalog& catalog);
  /// Writes the totals that a summary-only trace holds in place of batches.
  void write_totals(const model::Catalog& catalog, const model::StoredTotals& totals);

 private:
  void append_catalog_changes(const model::Catalog& catalog);
  void send();

  Output output_;
  std::string unsent_ = file_header();
  ChunkEncoder chunks_;
  CatalogEncoder catalog_encoder_;
  BatchCodec batch_codec_;
};

}  // namespace kernlap::klap
