// The container: a file header, then checksummed zstd chunks. docs/trace-format.md has the layout.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace kernlap::klap {

enum class ChunkType : std::uint32_t { catalog = 1, batch = 2, progress = 3, totals = 4 };

/// The bytes that every trace starts with.
std::string file_header();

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

/// Reads forward only, so that a pipe will do.
class ChunkDecoder {
 public:
  /// Reads the file header. Throws Malformed if this is no trace, or one of a newer version.
  explicit ChunkDecoder(std::FILE* file);

  /// The next whole chunk, past any damage. At the end of a file that still grows, a later call
  /// goes on where this one stopped.
  std::optional<Chunk> next();

  /// Goes on with another stream of the same file, which stands where the last one stood.
  void continue_with(std::FILE* file) { file_ = file; }
  /// Frees what the largest chunk so far has taken.
  void release_buffers();

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_before_buffer_ + position_; }
  /// Chunks that were damaged or missing.
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }
  /// Whether bytes that make no whole chunk follow the last one.
  [[nodiscard]] bool has_loose_end() const { return skipping_ || position_ < buffer_.size(); }

 private:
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
  bool past_file_header_ = false;
};

}  // namespace kernlap::klap
