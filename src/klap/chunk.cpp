#include "klap/chunk.hpp"

#include <fmt/core.h>
#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY  // for the name of one parameter
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <new>
#include <system_error>
#include <utility>

#include "klap/limits.hpp"
#include "klap/malformed.hpp"

namespace kernlap::klap {

struct ChunkHeader {
  std::uint32_t magic;
  ChunkType type;
  std::uint32_t sequence;
  std::uint32_t stored_bytes;
  std::uint64_t stored_check;
  std::uint32_t payload_bytes;
  std::uint32_t header_check;
};
static_assert(sizeof(ChunkHeader) == 32);

namespace {

static_assert(std::endian::native == std::endian::little, "files are little-endian");

constexpr std::string_view file_magic = "\x89KLAP\r\n\x1a";
constexpr std::size_t file_header_bytes = file_magic.size() + sizeof(format_version);
constexpr std::string_view chunk_magic = "KLCH";

std::uint32_t check_of(const ChunkHeader& header) {
  return static_cast<std::uint32_t>(XXH3_64bits(&header, offsetof(ChunkHeader, header_check)));
}

template <class Value>
void append_bytes(std::string& out, const Value& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Pointer>
Pointer allocated(Pointer pointer) {
  if (pointer == nullptr) {
    throw std::bad_alloc();
  }
  return pointer;
}

}  // namespace

std::string file_header(std::uint32_t version) {
  std::string header{file_magic};
  append_bytes(header, version);
  return header;
}

bool starts_as_trace(std::string_view head) {
  return !head.empty() && file_magic.starts_with(head.substr(0, file_magic.size()));
}

ChunkEncoder::ChunkEncoder() : context_(allocated(ZSTD_createCCtx()), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
  // Timing noise has few real repeats. Short matches cost time, and code worse than literals.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, 7);
  // With a target length, zstd would by itself leave literals as they are.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_literalCompressionMode, 1);
}

void ChunkEncoder::append(std::string& out, ChunkType type, std::string_view payload,
                          std::span<const std::size_t> breaks) {
  constexpr std::size_t block_overhead_bytes = 16;
  const std::size_t room =
      ZSTD_compressBound(payload.size()) + (block_overhead_bytes * breaks.size());
  compressed_.resize(std::max(compressed_.size(), room));
  ZSTD_outBuffer output{compressed_.data(), room, 0};
  ZSTD_inBuffer input{payload.data(), 0, 0};
  // Long columns of noise are full of chance matches, which take longer than all the rest. Long
  // steps and a tiny table miss those, and still find runs and cycles.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, breaks.empty() ? 0 : ZSTD_HASHLOG_MIN);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_targetLength, breaks.empty() ? 0 : 32);
  ZSTD_CCtx_setPledgedSrcSize(context_.get(), payload.size());
  const auto compress_to = [&](std::size_t end, ZSTD_EndDirective directive) {
    input.size = end;
    if (const std::size_t left = ZSTD_compressStream2(context_.get(), &output, &input, directive)) {
      throw Error(fmt::format("cannot compress a chunk: {}", ZSTD_getErrorName(left)));
    }
  };
  for (const std::size_t end : breaks) {
    compress_to(end, ZSTD_e_flush);
  }
  compress_to(payload.size(), ZSTD_e_end);

  ChunkHeader header{.type = type,
                     .sequence = sequence_++,
                     .stored_bytes = static_cast<std::uint32_t>(output.pos),
                     .stored_check = XXH3_64bits(output.dst, output.pos),
                     .payload_bytes = static_cast<std::uint32_t>(payload.size())};
  std::memcpy(&header.magic, chunk_magic.data(), chunk_magic.size());
  header.header_check = check_of(header);
  append_bytes(out, header);
  out.append(compressed_, 0, output.pos);
}

ChunkDecoder::ChunkDecoder(std::FILE* file, std::string head)
    : file_(file), context_(allocated(ZSTD_createDCtx()), ZSTD_freeDCtx), buffer_(std::move(head)) {
  read_file_header();
}

bool ChunkDecoder::read_file_header() {
  const bool whole = fill(file_header_bytes);
  if (buffer_.empty()) {
    throw Malformed("the file is empty, not a kernlap trace");
  }
  if (!starts_as_trace(buffer_)) {
    throw Malformed("not a kernlap trace");
  }
  if (!whole) {
    return false;
  }
  std::uint32_t version = 0;
  std::memcpy(&version, &buffer_[file_magic.size()], sizeof version);
  if (version == 0) {
    throw Malformed("the trace's header is damaged");
  }
  position_ = file_header_bytes;
  version_ = version;
  return true;
}

bool ChunkDecoder::fill(std::size_t bytes) {
  if (buffer_.size() - position_ >= bytes) {
    return true;
  }
  buffer_.erase(0, position_);
  bytes_before_buffer_ += position_;
  position_ = 0;
  const std::size_t have = buffer_.size();
  constexpr std::size_t read_ahead_bytes = 4096;
  buffer_.resize(bytes + read_ahead_bytes);
  std::clearerr(file_);
  buffer_.resize(have + std::fread(&buffer_[have], 1, buffer_.size() - have, file_));
  if (std::ferror(file_) != 0) {
    throw Malformed("cannot read: " + std::generic_category().message(errno));
  }
  return buffer_.size() >= bytes;
}

void ChunkDecoder::release_buffers() {
  buffer_.erase(0, position_);
  bytes_before_buffer_ += position_;
  position_ = 0;
  buffer_.shrink_to_fit();
  payload_.clear();
  payload_.shrink_to_fit();
}

void ChunkDecoder::skip_to_next_magic() {
  skipping_ = true;
  const std::size_t found = buffer_.find(chunk_magic, position_ + 1);
  position_ = found != std::string::npos ? found : buffer_.size() - (chunk_magic.size() - 1);
}

/// Moves on to the next good header, and stays in front of it.
std::optional<ChunkHeader> ChunkDecoder::find_header() {
  if (version_ == 0 && !read_file_header()) {
    return std::nullopt;
  }
  while (fill(sizeof(ChunkHeader))) {
    ChunkHeader header{};
    std::memcpy(&header, &buffer_[position_], sizeof header);
    if (buffer_.compare(position_, chunk_magic.size(), chunk_magic) != 0 ||
        header.header_check != check_of(header)) {
      skip_to_next_magic();
      continue;
    }
    if (std::max(header.stored_bytes, header.payload_bytes) > max_chunk_bytes) {
      throw Malformed(fmt::format("a chunk is over the limit of {} MiB", max_chunk_bytes >> 20));
    }
    return header;
  }
  return std::nullopt;
}

/// Seeks to `bytes` past the current position, which is beyond the buffer. If the file cannot seek
/// or is too short, it stays where it was.
bool ChunkDecoder::seek_past(std::size_t bytes) {
  const auto unread = static_cast<long>(bytes - (buffer_.size() - position_));
  std::fpos_t before{};
  if (std::fgetpos(file_, &before) != 0) {
    return false;
  }
  // A seek past the end succeeds, so only reading the last byte shows that the file holds it.
  if (std::fseek(file_, unread - 1, SEEK_CUR) != 0 || std::fgetc(file_) == EOF) {
    std::fsetpos(file_, &before);
    return false;
  }
  bytes_before_buffer_ += position_ + bytes;
  buffer_.clear();
  position_ = 0;
  return true;
}

bool ChunkDecoder::skip_batch() {
  const std::optional<ChunkHeader> header = find_header();
  if (!header || header->type != ChunkType::batch || header->sequence != sequence_ || skipping_) {
    return false;
  }
  const std::size_t bytes = sizeof(ChunkHeader) + header->stored_bytes;
  const bool is_in_buffer = bytes <= buffer_.size() - position_;
  if (is_in_buffer || !seek_past(bytes)) {
    if (!fill(bytes)) {
      return false;
    }
    position_ += bytes;
  }
  ++sequence_;
  return true;
}

std::optional<Chunk> ChunkDecoder::next(std::optional<ChunkType> only) {
  while (const std::optional<ChunkHeader> found = find_header()) {
    const ChunkHeader& header = *found;
    if ((only && header.type != *only) || !fill(sizeof header + header.stored_bytes)) {
      break;
    }
    // The sequence numbers tell how many chunks were in the skipped bytes.
    const std::uint32_t gap = header.sequence > sequence_ ? header.sequence - sequence_ : 0;
    damaged_ += std::max<std::uint32_t>(gap, skipping_ || header.sequence < sequence_ ? 1 : 0);
    skipping_ = false;
    const bool repeated = header.sequence < sequence_;
    sequence_ = std::max(sequence_, header.sequence + 1);

    const char* stored = buffer_.data() + position_ + sizeof header;
    position_ += sizeof header + header.stored_bytes;
    if (repeated) {
      continue;
    }
    if (XXH3_64bits(stored, header.stored_bytes) != header.stored_check) {
      ++damaged_;
      continue;
    }
    payload_.resize(std::max<std::size_t>(payload_.size(), header.payload_bytes));
    if (ZSTD_decompressDCtx(context_.get(), payload_.data(), header.payload_bytes, stored,
                            header.stored_bytes) != header.payload_bytes) {
      throw Malformed("a chunk does not unpack to its stated size");
    }
    return Chunk{header.type, {payload_.data(), header.payload_bytes}};
  }
  return std::nullopt;
}

}  // namespace kernlap::klap
