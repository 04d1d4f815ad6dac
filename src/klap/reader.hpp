#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "klap/batch_codec.hpp"
#include "klap/chunk.hpp"
#include "klap/metadata_codec.hpp"
#include "model/catalog.hpp"
#include "model/progress.hpp"

namespace kernlap::klap {

/// Streams one .klap file. A cut or damaged file is read as far as it is whole. A file that is no
/// trace, is of a newer version or breaks a limit throws an Error that names it and the cause.
class TraceReader {
 public:
  explicit TraceReader(const std::string& path);
  /// Takes over `file`. `name` is for messages.
  TraceReader(std::FILE* file, std::string name);

  /// Fills `batch` and returns true, or returns false at the end of what has been written so far.
  /// Every id in the batch's sites is below the end_id() of its table.
  bool next(model::Batch& batch);

  /// For a reader that was given a path: closes the file and frees the buffers, until `next` opens
  /// it again and goes on. So one process can follow more traces than it may hold open. A pipe
  /// stays open.
  void suspend();

  /// Before `next`: reads only as far as the description of the run. False if there is none.
  bool read_run();

  [[nodiscard]] std::uint64_t bytes_read() const { return chunks_.bytes_read(); }
  [[nodiscard]] const model::Catalog& catalog() const { return catalog_; }
  /// The latest one read. It has commands in flight only where no batch came after it.
  [[nodiscard]] const model::Progress& progress() const { return progress_; }
  /// What a summary-only trace holds in place of batches.
  [[nodiscard]] const std::vector<std::string>& totals() const { return totals_; }
  [[nodiscard]] std::uint64_t damaged_chunks() const { return chunks_.damaged(); }
  /// Whether the recording ended and nothing of the file is lost. Ask once `next` returned false.
  [[nodiscard]] bool complete() const;

 private:
  bool resume();
  bool read_to_next_batch(model::Batch& batch);
  void check(model::Site& site) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::fpos_t suspended_at_{};
  ChunkDecoder chunks_;
  CatalogDecoder catalog_decoder_;
  BatchCodec batch_codec_;
  model::Catalog catalog_;
  model::Progress progress_;
  std::vector<std::string> totals_;
  std::size_t totals_bytes_ = 0;
};

}  // namespace kernlap::klap
