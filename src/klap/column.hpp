// Columns of 64-bit integers, split into byte planes: all the lowest bytes, then all the second
// bytes, and so on. A plane's bytes resemble each other, which is what zstd's entropy coder needs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernlap::klap {

/// Maps a wrapped difference to a number that is small when the difference is, of either sign.
constexpr std::uint64_t zigzag(std::uint64_t difference) {
  return (difference << 1) ^ (0 - (difference >> 63));
}

constexpr std::uint64_t unzigzag(std::uint64_t coded) {
  return (coded >> 1) ^ (0 - (coded & 1));
}

class ColumnWriter {
 public:
  void clear();
  void put_number(std::uint64_t number);
  void put_column(std::span<const std::uint64_t> values);

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }
  /// Where the planes begin that deserve a zstd block, and so an entropy table, of their own.
  [[nodiscard]] std::span<const std::size_t> breaks() const { return breaks_; }

 private:
  unsigned char* extend(std::size_t bytes);

  std::string bytes_;
  std::size_t size_ = 0;
  std::vector<std::size_t> breaks_;
};

/// Throws Malformed where the bytes run out or make no sense.
class ColumnReader {
 public:
  explicit ColumnReader(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t get_number();
  void get_column(std::span<std::uint64_t> values);

 private:
  const unsigned char* take(std::size_t bytes);

  std::string_view bytes_;
};

}  // namespace kernlap::klap
