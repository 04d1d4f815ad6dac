#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "trace/batch_codec.hpp"
#include "trace/chunk.hpp"
#include "trace/metadata_codec.hpp"
#include "trace/sink.hpp"

namespace kernlap::trace {

/// Turns a recording into the bytes of a .klap file. The file is whole once a Progress that has
/// `ended` was written. A batch holds at most max_batch_events.
class Writer final : public Sink {
 public:
  /// Takes the next bytes of the file, always whole chunks. What it throws passes through.
  using Output = std::function<void(std::string_view)>;

  explicit Writer(Output output);

  void on_batch(const Catalog& catalog, const Batch& batch) override;
  void on_progress(const Catalog& catalog, const Progress& progress) override;

  /// Writes what is new in the catalog. The other calls do that too.
  void write_catalog(const Catalog& catalog);
  /// In place of batches: a part of their totals, which analyze/totals_codec.hpp encodes.
  void write_totals(const Catalog& catalog, std::string_view totals);

 private:
  void append_catalog_news(const Catalog& catalog);
  void send();

  Output output_;
  std::string unsent_ = file_header();
  ChunkEncoder chunks_;
  CatalogEncoder catalog_encoder_;
  BatchCodec batch_codec_;
};

}  // namespace kernlap::trace
