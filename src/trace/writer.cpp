#include "trace/writer.hpp"

#include <utility>

namespace kernlap::trace {

Writer::Writer(Output output) : output_(std::move(output)) {}

void Writer::on_batch(const Catalog& catalog, const Batch& batch) {
  append_catalog_news(catalog);
  const ColumnWriter& columns = batch_codec_.encode(batch);
  chunks_.append(unsent_, ChunkType::batch, columns.bytes(), columns.breaks());
  send();
}

void Writer::on_progress(const Catalog& catalog, const Progress& progress) {
  append_catalog_news(catalog);
  chunks_.append(unsent_, ChunkType::progress, encode_progress(progress));
  send();
}

void Writer::write_catalog(const Catalog& catalog) {
  append_catalog_news(catalog);
  send();
}

void Writer::write_totals(const Catalog& catalog, std::string_view totals) {
  append_catalog_news(catalog);
  chunks_.append(unsent_, ChunkType::totals, totals);
  send();
}

void Writer::append_catalog_news(const Catalog& catalog) {
  for (std::string news; !(news = catalog_encoder_.encode_news(catalog)).empty();) {
    // Twice, because every later chunk leans on it: one flipped bit must not cost all the names.
    chunks_.append(unsent_, ChunkType::catalog, news);
    chunks_.append(unsent_, ChunkType::catalog, news);
  }
}

void Writer::send() {
  output_(unsent_);
  unsent_.clear();
}

}  // namespace kernlap::trace
