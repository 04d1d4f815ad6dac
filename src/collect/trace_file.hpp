#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "platform/file.hpp"
#include "trace/writer.hpp"

namespace kernlap::collect {

/// Writes a recording to a file. It throws nothing: after a failed write the file stays as it is,
/// and opens as incomplete.
class TraceFile final : public trace::Sink {
 public:
  /// Past `max_bytes`, events are only counted, as dropped. `copy` gets what the file gets, and
  /// goes on getting it after a failed write.
  TraceFile(platform::File file, std::optional<std::uint64_t> max_bytes, trace::Sink& copy);

  /// Throws away what the file held before. Call it before the first batch or progress.
  void empty_the_file() const { file_.truncate(); }

  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override;
  void on_progress(const trace::Catalog& catalog, const trace::Progress& progress) override;

  /// Why writing stopped; empty if it did not.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void write(std::string_view bytes);
  [[nodiscard]] std::uint64_t room_bytes() const;
  void write_what_fits(const trace::Catalog& catalog, const trace::Batch& batch);
  void count_as_dropped(const trace::Batch& batch, std::span<const std::size_t> events);

  platform::File file_;
  std::optional<std::uint64_t> max_bytes_;
  trace::Sink& copy_;
  trace::Writer writer_;
  std::uint64_t written_bytes_ = 0;
  std::string error_;
  std::optional<trace::Catalog> catalog_at_cap_;
  std::optional<std::int64_t> dropped_since_ns_;  ///< where the time begins that the cap left out
  std::uint64_t dropped_kernels_ = 0;
  std::uint64_t dropped_others_ = 0;
  std::optional<trace::Progress> last_written_;
  int periods_unwritten_ = 0;
};

}  // namespace kernlap::collect
