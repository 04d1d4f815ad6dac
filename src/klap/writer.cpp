#include "klap/writer.hpp"

#include <utility>

namespace kernlap::klap {

TraceWriter::TraceWriter(Output output) : output_(std::move(output)) {}

void TraceWriter::on_batch(const model::Catalog& catalog, const model::Batch& batch) {
  append_catalog_news(catalog);
  const ColumnWriter& columns = batch_codec_.encode(batch);
  chunks_.append(unsent_, ChunkType::batch, columns.bytes(), columns.breaks());
  send();
}

void TraceWriter::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  append_catalog_news(catalog);
  chunks_.append(unsent_, ChunkType::progress, encode_progress(progress));
  send();
}

void TraceWriter::write_catalog(const model::Catalog& catalog) {
  append_catalog_news(catalog);
  send();
}

void TraceWriter::write_totals(const model::Catalog& catalog, std::string_view totals) {
  append_catalog_news(catalog);
  chunks_.append(unsent_, ChunkType::totals, totals);
  send();
}

void TraceWriter::append_catalog_news(const model::Catalog& catalog) {
  for (std::string news; !(news = catalog_encoder_.encode_news(catalog)).empty();) {
    // Twice, because every later chunk leans on it: one flipped bit must not cost all the names.
    chunks_.append(unsent_, ChunkType::catalog, news);
    chunks_.append(unsent_, ChunkType::catalog, news);
  }
}

void TraceWriter::send() {
  output_(unsent_);
  unsent_.clear();
}

}  // namespace kernlap::klap
