// Writes an output file so that a failure never leaves half of one.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace kernlap::base {

/// Where a report goes. A file appears under its name only once it is whole; until then the bytes
/// are in a hidden draft beside it. Every failure throws an Error that names the file.
class Output {
 public:
  /// An empty path, or "-", is the standard output. Devices and pipes are written directly.
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  /// Removes the draft unless commit() was called.
  ~Output();

  void write(std::string_view bytes);
  void commit();

  /// For a library that must open the file itself; empty where there is no draft.
  [[nodiscard]] const std::string& draft_path() const { return draft_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::FILE* stream() const { return stream_; }

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  ///< behind any symbolic link
  std::string draft_;
  std::FILE* stream_ = stdout;
};

/// Throws as an Output would, so that a bad path is found before long work, not after.
inline void require_writable(const std::string& path) {
  static_cast<void>(Output(path));
}

}  // namespace kernlap::base
