// Unpacks a gzip file piece by piece.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace kernlap::imports {

bool starts_as_gzip(std::string_view head);

class GzipDecoder {
 public:
  /// Puts the next packed bytes into its argument, and leaves it empty at the end of the file.
  using Source = std::function<void(std::string&)>;

  GzipDecoder(std::string first_bytes, Source source);
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder();

  /// Replaces `buffer` with the next `bytes`. It gets fewer only at the end, or at damage.
  void unpack_into(std::string& buffer, std::size_t bytes);
  /// Whether the packed data was cut, or failed its checksum.
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }

 private:
  bool has_input();

  std::string packed_;
  Source source_;
  std::unique_ptr<z_stream_s> stream_;
  bool has_ended_ = false;
  bool is_damaged_ = false;
};

}  // namespace kernlap::imports
