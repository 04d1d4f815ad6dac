// Writes a recording to a file, within a cap on its size.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/file.hpp"
#include "klap/backlog.hpp"
#include "klap/writer.hpp"

namespace kernlap::klap {

/// Writes a recording to a file. It throws nothing: after a failed write the file stays as it is,
/// and opens as incomplete.
class TraceFile final : public model::Sink {
 public:
  /// Past `max_bytes`, events are only counted, as dropped. `copy` gets what the file gets, and
  /// goes on getting it after a failed write.
  TraceFile(base::File file, std::optional<std::uint64_t> max_bytes, model::Sink& copy);

  /// Throws away what the file held before. Call it before the first batch or progress.
  void empty_the_file() const { file_.truncate(); }

  /// Lets `copy` get its batches late during a flood; see Backlog. It has them all before it is
  /// told that the run has ended. `path` is that of the file, which must be a regular one.
  void let_copy_lag(const std::string& path) { backlog_.read_back_from(path); }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override;

  /// Why writing stopped; empty if it did not.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void write(std::string_view bytes);
  void write_and_copy(const model::Catalog& catalog, const model::Batch& batch);
  [[nodiscard]] std::uint64_t room_bytes() const;
  void write_what_fits(const model::Catalog& catalog, const model::Batch& batch);
  void write_dependencies_that_fit(const model::Catalog& catalog,
                                   std::span<const model::Dependency> dependencies);
  void count_as_dropped(const model::Batch& batch, std::span<const std::size_t> events);

  base::File file_;
  std::optional<std::uint64_t> max_bytes_;
  model::Sink& copy_;
  Backlog backlog_{copy_};
  TraceWriter writer_;
  std::uint64_t written_bytes_ = 0;
  std::string error_;
  std::optional<model::Catalog> catalog_at_cap_;
  std::optional<std::int64_t> dropped_since_ns_;  ///< where the time begins that the cap left out
  std::uint64_t dropped_kernels_ = 0;
  std::uint64_t dropped_others_ = 0;
  std::optional<model::Progress> last_written_;
  int periods_unwritten_ = 0;
};

}  // namespace kernlap::klap
