// The fields of the message Batch of klap.proto, which says what each of them holds.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <protozero/varint.hpp>
#include <span>
#include <vector>

#include "klap/column.hpp"
#include "klap/site_fields.hpp"

namespace kernlap::klap {

namespace batch_tag {

inline constexpr std::uint32_t site_count = 1;
inline constexpr std::uint32_t command_count = 2;
inline constexpr std::uint32_t span_count = 3;
inline constexpr std::uint32_t dependency_count = 4;
inline constexpr std::uint32_t command_references = 5;
inline constexpr std::uint32_t command_base_ns = 6;
inline constexpr std::uint32_t command_base_id = 7;
inline constexpr std::uint32_t span_base_ns = 8;

// The columns of each list have consecutive tags, from these on.
inline constexpr std::uint32_t site_columns = 101;
inline constexpr std::uint32_t command_columns = 201;
inline constexpr std::uint32_t span_columns = 301;
inline constexpr std::uint32_t dependency_columns = 401;

}  // namespace batch_tag

// The place of each column among those of its list. Files store them: append, never renumber.
namespace command_column {
inline constexpr std::uint32_t site_and_status = 0;
inline constexpr std::uint32_t call_begin = 1;
inline constexpr std::uint32_t call_end = 2;
inline constexpr std::uint32_t queued = 3;
inline constexpr std::uint32_t submit = 4;
inline constexpr std::uint32_t start = 5;
inline constexpr std::uint32_t end = 6;
inline constexpr std::uint32_t id = 7;
inline constexpr std::uint32_t count = 8;
}  // namespace command_column

namespace span_column {
inline constexpr std::uint32_t site_and_status = 0;
inline constexpr std::uint32_t begin = 1;
inline constexpr std::uint32_t end = 2;
inline constexpr std::uint32_t value = 3;
inline constexpr std::uint32_t id = 4;
inline constexpr std::uint32_t count = 5;
}  // namespace span_column

namespace dependency_column {
inline constexpr std::uint32_t kind = 0;
inline constexpr std::uint32_t backend = 1;
inline constexpr std::uint32_t process = 2;
inline constexpr std::uint32_t waiter = 3;
inline constexpr std::uint32_t awaited = 4;
inline constexpr std::uint32_t count = 5;
}  // namespace dependency_column

/// An event's status takes the lowest bits of the column that it shares with the site's index.
inline constexpr unsigned status_bits = 2;

// On an idle device a command is submitted and started soon after its own earlier stamps. In a deep
// queue it follows the command before it. These flags say which is the nearer reference in a batch.
inline constexpr std::uint64_t submit_follows_previous = 1;
inline constexpr std::uint64_t start_follows_previous = 2;

/// Codes a time or an id as its distance from another, which is a small number if they are close.
/// The difference wraps around, so that a missing time needs no code of its own.
template <class Number>
constexpr std::uint64_t delta(Number value, Number reference) {
  return protozero::encode_zigzag64(static_cast<std::int64_t>(
      static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(reference)));
}

template <class Number>
constexpr Number undelta(std::uint64_t coded, Number reference) {
  return static_cast<Number>(static_cast<std::uint64_t>(protozero::decode_zigzag64(coded)) +
                             static_cast<std::uint64_t>(reference));
}

/// A batch as it lies in a file of any version, before its columns are unpacked.
struct StoredBatch {
  std::uint64_t site_count = 0;
  std::uint64_t command_count = 0;
  std::uint64_t span_count = 0;
  std::uint64_t dependency_count = 0;
  std::uint64_t command_references = 0;
  std::int64_t command_base_ns = 0;
  std::uint64_t command_base_id = 0;
  std::int64_t span_base_ns = 0;
  std::array<StoredColumn, site_field_count> sites;
  std::array<StoredColumn, command_column::count> commands;
  std::array<StoredColumn, span_column::count> spans;
  std::array<StoredColumn, dependency_column::count> dependencies;
};

/// Divides scratch memory into columns of equal length.
class Grid {
 public:
  Grid(std::vector<std::uint64_t>& cells, std::size_t columns, std::size_t rows)
      : rows_(rows), stride_(rows + padding) {
    cells.resize(std::max(cells.size(), columns * stride_));
    cells_ = cells.data();
  }

  [[nodiscard]] std::span<std::uint64_t> operator[](std::size_t column) const {
    return {cells_ + (column * stride_), rows_};
  }

 private:
  /// Without it, columns whose length is a power of two would compete for the same cache sets.
  static constexpr std::size_t padding = 24;

  std::uint64_t* cells_;
  std::size_t rows_;
  std::size_t stride_;
};

}  // namespace kernlap::klap
