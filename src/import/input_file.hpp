// A file that is being read, whose first bytes can be looked at before its format is known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "import/gzip_decoder.hpp"

namespace kernlap::imports {

/// The file is opened only once and never rewound, so it may be a pipe. A gzip file is unpacked on
/// the way, and its head is that of its content.
class InputFile {
 public:
  static constexpr std::size_t head_bytes = 4096;
  /// The most that `read_rest` holds in memory.
  static constexpr std::size_t max_whole_bytes = (std::size_t{2} << 30) - 1;

  /// Opens the file and reads its head. Throws Error.
  explicit InputFile(std::string path, std::vector<std::string> companions = {});
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The paths of the other files of the same run, for a format that writes several.
  [[nodiscard]] const std::vector<std::string>& companions() const { return companions_; }
  /// The first `head_bytes` of the file, or all of a shorter one. Of a JSON object, up to 1 MiB.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] bool is_compressed() const { return gzip_ != nullptr; }
  /// Whether unpacking has met a cut or a wrong checksum so far.
  [[nodiscard]] bool is_damaged() const { return gzip_ && gzip_->is_damaged(); }
  /// How much of the file on disk has been read.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  /// Returns the next part of the file, beginning with the head, and nothing at its end. The part
  /// is valid until the next call. Throws Error.
  std::string_view read_some();
  /// Returns all that `read_some` has not yet returned. Throws Error.
  std::string read_rest();

  /// For a reader that wants the stream itself, and will close it. It stands just after the head.
  /// Throws Error if the file is compressed.
  std::FILE* release_stream();

 private:
  void read_into(std::string& buffer, std::size_t bytes);

  std::string path_;
  std::vector<std::string> companions_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::unique_ptr<GzipDecoder> gzip_;
  std::string head_;
  std::string part_;
  std::uint64_t bytes_read_ = 0;
  bool has_given_head_ = false;
};

}  // namespace kernlap::imports
