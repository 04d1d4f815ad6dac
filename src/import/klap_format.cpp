#include "import/klap_format.hpp"

#include "base/pipeline.hpp"
#include "klap/reader.hpp"

namespace kernlap::imports {
namespace {

klap::TraceReader klap_reader_of(InputFile& file) {
  return {file.release_stream(), file.path(), std::string(file.head())};
}

std::optional<model::Run> read_klap_run(InputFile& file) {
  klap::TraceReader reader = klap_reader_of(file);
  return reader.read_run() ? std::optional(reader.catalog().runs[1]) : std::nullopt;
}

/// Another thread unpacks the batches while this one's receiver works on them.
void read_batches(klap::TraceReader& reader, Receiver& receiver) {
  struct ReadBatch {
    model::Batch batch;
    std::uint64_t bytes_read = 0;
  };
  base::Producer<ReadBatch> batches([&](ReadBatch& read, base::Handoff<ReadBatch>& handoff) {
    reader.guard_catalog_with([&handoff] { handoff.wait_until_all_are_used(); });
    const bool has_batch = reader.next(read.batch);
    read.bytes_read = reader.bytes_read();
    return has_batch;
  });
  while (const ReadBatch* read = batches.next()) {
    receiver.on_batch(reader.catalog(), read->batch);
    receiver.on_bytes_read(read->bytes_read);
  }
}

void read_klap(InputFile& file, Receiver& receiver) {
  klap::TraceReader reader = klap_reader_of(file);
  if (reader.read_run()) {
    const std::optional<model::Window> window = receiver.wanted_window(reader.catalog().runs[1]);
    if (!window) {
      return;
    }
    reader.limit_to(*window);
  }
  read_batches(reader, receiver);
  receiver.on_file_facts({.complete = reader.complete(),
                          .damaged_chunks = reader.damaged_chunks(),
                          .notices = reader.notices(),
                          .totals = reader.totals(),
                          .skipped = reader.skipped()});
  receiver.on_progress(reader.catalog(), reader.progress());
}

}  // namespace

Format klap_format() {
  return {.name = "kernlap trace",
          .endings = {".klap"},
          .recognises = klap::starts_as_trace,
          .read = read_klap,
          .read_run = read_klap_run};
}

}  // namespace kernlap::imports
