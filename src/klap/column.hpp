// Stores columns of 64-bit integers as byte planes: all the lowest bytes, then all the second
// bytes, and so on. A plane's bytes resemble each other, which is what zstd's entropy coder needs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernlap::klap {

/// Writes the fields of one protobuf message, most of which are columns.
class ColumnWriter {
 public:
  void clear();

  // Each of these leaves out a field that is all zeros, which is what a reader then assumes.
  void put_number(std::uint32_t tag, std::uint64_t number);
  void put_column(std::uint32_t tag, std::span<const std::uint64_t> values);
  /// Writes a column whose rows all have this value.
  void put_constant_column(std::uint32_t tag, std::uint64_t value);

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }
  /// Where the planes begin that deserve a zstd block, and so an entropy table, of their own.
  [[nodiscard]] std::span<const std::size_t> breaks() const { return breaks_; }

 private:
  char* extend(std::size_t bytes);
  void put_varint(std::uint64_t number);
  void begin_column(std::uint32_t tag, unsigned plane_mask, std::uint64_t shared_bits,
                    std::size_t rows);

  std::string bytes_;  ///< It never shrinks, so that its bytes are not set to zero again and again.
  std::size_t size_ = 0;
  std::vector<std::size_t> breaks_;
};

/// A column as it lies in a file. By default all its values are 0.
struct StoredColumn {
  unsigned plane_mask = 0;        ///< Bit n is set if byte n of the values has a plane.
  std::uint64_t shared_bits = 0;  ///< the other bytes, which all values share
  std::string_view planes;

  /// Throws Malformed unless the planes are as long as `values`.
  void unpack(std::span<std::uint64_t> values) const;
};

/// Reads what ColumnWriter wrote as the content of a field. Throws Malformed.
StoredColumn parse_column(std::string_view bytes);

/// Removes a varint from the front of `bytes`. Throws Malformed.
std::uint64_t take_varint(std::string_view& bytes);

}  // namespace kernlap::klap
