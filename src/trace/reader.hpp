#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/batch_codec.hpp"
#include "trace/catalog.hpp"
#include "trace/chunk.hpp"
#include "trace/metadata_codec.hpp"
#include "trace/progress.hpp"

namespace kernlap::trace {

/// Streams one .klap file. A cut or damaged file is read as far as it is whole. A file that is no
/// trace, is of a newer version or breaks a limit throws an Error that names it and the cause.
class Reader {
 public:
  explicit Reader(const std::string& path);
  /// Takes over `file`. `name` is for messages.
  Reader(std::FILE* file, std::string name);

  /// Fills `batch` and returns true, or returns false at the end of what has been written so far.
  /// Every id in the batch's sites is below the end_id() of its table.
  bool next(Batch& batch);

  /// For a reader that was given a path: closes the file and frees the buffers, until `next` opens
  /// it again and goes on. So one process can follow more traces than it may hold open. A pipe
  /// stays open.
  void suspend();

  /// Before `next`: reads only as far as the description of the run. False if there is none.
  bool read_run();

  [[nodiscard]] std::uint64_t bytes_read() const { return chunks_.bytes_read(); }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// The latest one read. It has commands in flight only where no batch came after it.
  [[nodiscard]] const Progress& progress() const { return progress_; }
  /// What a summary-only trace holds in place of batches.
  [[nodiscard]] const std::vector<std::string>& totals() const { return totals_; }
  [[nodiscard]] std::uint64_t damaged_chunks() const { return chunks_.damaged(); }
  /// Whether the recording ended and nothing of the file is lost. Ask once `next` returned false.
  [[nodiscard]] bool complete() const;

 private:
  bool resume();
  bool read_to_next_batch(Batch& batch);
  void check(Site& site) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::fpos_t suspended_at_{};
  ChunkDecoder chunks_;
  CatalogDecoder catalog_decoder_;
  BatchCodec batch_codec_;
  Catalog catalog_;
  Progress progress_;
  std::vector<std::string> totals_;
  std::size_t totals_bytes_ = 0;
};

}  // namespace kernlap::trace
