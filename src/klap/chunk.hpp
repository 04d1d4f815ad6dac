// Writes and reads the container: a file header, and then compressed chunks with checksums.
// docs/trace-format.md has the layout.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "klap/limits.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace kernlap::klap {

enum class ChunkType : std::uint32_t {
  catalog = 1,
  format_1_batch = 2,
  progress = 3,
  totals = 4,
  batch = 5,
  extent = 6,  ///< tells which stretch of time the next chunk covers
};

/// The bytes that a trace of this version starts with.
std::string file_header(std::uint32_t version = format_version);

/// Whether a file that begins with these bytes is a trace, or the start of one.
bool starts_as_trace(std::string_view head);

struct ChunkHeader;

class ChunkEncoder {
 public:
  ChunkEncoder();

  /// Appends a whole chunk to `out`. A zstd block ends at each of the ascending offsets in
  /// `breaks`, which gives the bytes between two breaks an entropy table of their own.
  void append(std::string& out, ChunkType type, std::string_view payload,
              std::span<const std::size_t> breaks = {});

 private:
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string compressed_;
  std::uint32_t sequence_ = 0;
};

struct Chunk {
  ChunkType type;
  std::string_view payload;  ///< valid until the next call of the decoder
};

/// It never goes back in the file, so a pipe will do.
class ChunkDecoder {
 public:
  /// Reads the file header, and throws Malformed if this is no trace. `head` holds the bytes that
  /// have already been taken from `file`.
  ChunkDecoder(std::FILE* file, std::string head);

  /// The next whole chunk, past any damage. At the end of a file that still grows, a later call
  /// goes on where this one stopped. With `only`, it stops in front of a chunk of another type.
  std::optional<Chunk> next(std::optional<ChunkType> only = std::nullopt);

  /// Passes over the batch that directly follows the last chunk, without reading it if the file can
  /// seek. Returns false if something else follows, or if the file ends within the batch.
  bool skip_batch();

  /// Goes on with another stream of the same file, which stands where the last one stood.
  void continue_with(std::FILE* file) { file_ = file; }
  /// Frees what the largest chunk so far has taken.
  void release_buffers();

  /// It is 0 while the file is too short to tell.
  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_before_buffer_ + position_; }
  /// Chunks that were damaged or missing.
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }
  /// Whether bytes that make no whole chunk follow the last one.
  [[nodiscard]] bool has_loose_end() const { return skipping_ || position_ < buffer_.size(); }

 private:
  std::optional<ChunkHeader> find_header();
  bool seek_past(std::size_t bytes);
  bool fill(std::size_t bytes);
  bool read_file_header();
  void skip_to_next_magic();

  std::FILE* file_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::string buffer_;
  std::uint64_t bytes_before_buffer_ = 0;
  std::size_t position_ = 0;
  std::string payload_;
  std::uint32_t sequence_ = 0;
  std::uint64_t damaged_ = 0;
  bool skipping_ = false;
  std::uint32_t version_ = 0;
};

}  // namespace kernlap::klap
