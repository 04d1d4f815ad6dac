// Reads a .klap file of any version.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "klap/batch_codec.hpp"
#include "klap/catalog_codec.hpp"
#include "klap/chunk.hpp"
#include "klap/omissions.hpp"
#include "model/catalog.hpp"
#include "model/extent.hpp"
#include "model/progress.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::klap {

/// Streams one file. A cut or damaged file is read as far as it is whole, and one of a later
/// release as far as this one understands it. A file that is no trace or breaks a limit throws an
/// Error that names it and the cause.
class TraceReader {
 public:
  explicit TraceReader(const std::string& path);
  /// Takes over `file`, from which the bytes in `head` have been read. `name` is for messages.
  TraceReader(std::FILE* file, std::string name, std::string head = {});

  /// Before `next`: reads only as far as the description of the run. False if there is none.
  bool read_run();

  /// Lets `next` pass over the batches that hold nothing of this window, where the file tells.
  void limit_to(const model::Window& window) { window_ = window; }

  /// `wait` is called before each change of the catalog, which another thread may then be reading.
  void guard_catalog_with(std::function<void()> wait) { before_catalog_changes_ = std::move(wait); }

  /// Fills `batch` and returns true, or returns false at the end of what has been written so far.
  /// Every id in the batch's sites is below the end_id() of its table.
  bool next(model::Batch& batch);

  /// If the reader's name is the file's path: closes the file and frees the buffers, until `next`
  /// opens it again and goes on. So one process can follow more traces than it may hold open. A
  /// pipe stays open.
  void suspend();

  [[nodiscard]] std::uint64_t bytes_read() const { return chunks_.bytes_read(); }
  [[nodiscard]] const model::Catalog& catalog() const { return catalog_; }
  /// The latest one read. It has commands in flight only where no batch came after it.
  [[nodiscard]] const model::Progress& progress() const { return progress_; }
  /// What a summary-only trace holds in place of batches.
  [[nodiscard]] const std::optional<model::StoredTotals>& totals() const { return totals_; }
  /// The extent of all the batches that `next` has passed over.
  [[nodiscard]] const model::Extent& skipped() const { return skipped_; }
  [[nodiscard]] std::uint64_t damaged_chunks() const { return chunks_.damaged(); }
  /// Warnings about what only a later release understands.
  [[nodiscard]] std::vector<model::Notice> notices() const;
  /// Whether the recording ended and nothing of the file is lost. Ask once `next` returned false.
  [[nodiscard]] bool complete() const;

 private:
  bool resume();
  bool read_to_next_batch(model::Batch& batch);
  void upgrade(model::Site& site) const;
  void read_catalog(std::string_view payload);
  void read_progress(std::string_view payload);
  void read_totals(std::string_view payload);
  void read_extent(std::string_view payload);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::fpos_t suspended_at_{};
  ChunkDecoder chunks_;
  CatalogDecoder catalog_decoder_;
  std::function<void()> before_catalog_changes_;
  BatchCodec batch_codec_;
  model::Window window_;
  model::Extent skipped_;
  Omissions omissions_;
  model::Catalog catalog_;
  model::Progress progress_;
  std::optional<model::StoredTotals> totals_;
  std::size_t totals_bytes_ = 0;
};

}  // namespace kernlap::klap
