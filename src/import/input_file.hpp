// A file that is being read, whose first bytes can be looked at before its format is known.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace kernlap::imports {

/// The file is opened only once and never rewound, so it may be a pipe.
class InputFile {
 public:
  static constexpr std::size_t head_bytes = 4096;

  /// Opens the file and reads its head. Throws Error.
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The first `head_bytes` of the file, or all of a shorter one.
  [[nodiscard]] std::string_view head() const { return head_; }

  /// Returns the next part of the file, beginning with the head, and nothing at its end. The part
  /// is valid until the next call. Throws Error.
  std::string_view read_some();
  /// Returns all that `read_some` has not yet returned. Throws Error.
  std::string read_rest();

  /// For a reader that wants the stream itself, and will close it. It stands just after the head.
  std::FILE* release_stream() { return stream_.release(); }

 private:
  void read_into(std::string& buffer, std::size_t bytes);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::string head_;
  std::string part_;
  bool has_given_head_ = false;
};

}  // namespace kernlap::imports
