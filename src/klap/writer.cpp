#include "klap/writer.hpp"

#include <utility>

#include "klap/progress_codec.hpp"
#include "klap/totals_codec.hpp"

namespace kernlap::klap {

TraceWriter::TraceWriter(Output output) : output_(std::move(output)) {}

void TraceWriter::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  append_catalog_changes(catalog);
  const ColumnWriter& columns = batch_codec_.encode(batch);
  // Dependencies have no times. A batch of nothing else gets no extent, so every window reads it.
  if (batch.size() != 0) {
    chunks_.append(unsent_, ChunkType::extent, encode_extent(batch_codec_.extent()));
  }
  chunks_.append(unsent_, ChunkType::batch, columns.bytes(), columns.breaks());
  send();
}

void TraceWriter::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  append_catalog_changes(catalog);
  chunks_.append(unsent_, ChunkType::progress, encode_progress(progress));
  send();
}

void TraceWriter::write_catalog(const model::Catalog& catalog) {
  append_catalog_changes(catalog);
  send();
}

void TraceWriter::write_totals(const model::Catalog& catalog, const model::StoredTotals& totals) {
  append_catalog_changes(catalog);
  for (const std::string& part : encode_totals(totals)) {
    chunks_.append(unsent_, ChunkType::totals, part);
    send();
  }
}

void TraceWriter::append_catalog_changes(const model::Catalog& catalog) {
  while (true) {
    const std::string changes = catalog_encoder_.encode_changes(catalog);
    if (changes.empty()) {
      return;
    }
    // It is written twice, because every later chunk leans on it: one flipped bit must not cost all
    // the names.
    chunks_.append(unsent_, ChunkType::catalog, changes);
    chunks_.append(unsent_, ChunkType::catalog, changes);
  }
}

void TraceWriter::send() {
  output_(unsent_);
  unsent_.clear();
}

}  // namespace kernlap::klap
