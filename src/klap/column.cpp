#include "klap/column.hpp"

#include <algorithm>
#include <bit>

#include "klap/malformed.hpp"

namespace kernlap::klap {

namespace {

/// A plane that is nearly all one value turns into a few matches, and needs no block of its own.
bool is_noisy(std::span<const unsigned char> plane) {
  constexpr std::size_t samples = 61;
  std::size_t changes = 0;
  for (std::size_t at = 1; at < plane.size(); at += plane.size() / samples) {
    changes += plane[at] != plane[at - 1] ? 1 : 0;
  }
  return changes > 2;
}

}  // namespace

void ColumnWriter::clear() {
  size_ = 0;
  breaks_.clear();
}

unsigned char* ColumnWriter::extend(std::size_t bytes) {
  if (size_ + bytes > bytes_.size()) {
    bytes_.resize(2 * (size_ + bytes));
  }
  size_ += bytes;
  return reinterpret_cast<unsigned char*>(bytes_.data()) + size_ - bytes;
}

void ColumnWriter::put_number(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) {
    *extend(1) = static_cast<unsigned char>(number | 0x80);
  }
  *extend(1) = static_cast<unsigned char>(number);
}

void ColumnWriter::put_column(std::span<const std::uint64_t> values) {
  if (values.empty()) {
    return;
  }
  std::uint64_t any = 0;
  std::uint64_t all = ~std::uint64_t{0};
  for (const std::uint64_t value : values) {
    any |= value;
    all &= value;
  }
  if (any == all) {
    put_number(0);
    put_number(any);
    return;
  }
  const auto planes = static_cast<unsigned>(std::bit_width(any) + 7) / 8;
  put_number(planes);
  constexpr std::size_t own_block_rows = 512;
  const std::size_t rows = values.size();
  const std::uint64_t* source = values.data();
  for (unsigned shift = 0; shift < 8 * planes; shift += 8) {
    unsigned char* plane = extend(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      plane[row] = static_cast<unsigned char>(source[row] >> shift);
    }
    if (rows >= own_block_rows && is_noisy({plane, rows})) {
      breaks_.push_back(size_ - rows);
    }
  }
}

const unsigned char* ColumnReader::take(std::size_t bytes) {
  if (bytes > bytes_.size()) {
    throw Malformed("a batch of events ends early");
  }
  const auto* taken = reinterpret_cast<const unsigned char*>(bytes_.data());
  bytes_.remove_prefix(bytes);
  return taken;
}

std::uint64_t ColumnReader::get_number() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const unsigned char byte = *take(1);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
  throw Malformed("a number in a batch of events is too long");
}

void ColumnReader::get_column(std::span<std::uint64_t> values) {
  if (values.empty()) {
    return;
  }
  const std::uint64_t planes = get_number();
  if (planes > sizeof(std::uint64_t)) {
    throw Malformed("a column is wider than 64 bits");
  }
  if (planes == 0) {
    std::ranges::fill(values, get_number());
    return;
  }
  // Most columns have at most two planes, which are joined before they are widened.
  const std::size_t rows = values.size();
  std::uint64_t* target = values.data();
  const unsigned char* low = take(rows);
  const unsigned char* second = planes > 1 ? take(rows) : low;
  const std::uint16_t mask = planes > 1 ? 0xffff : 0xff;
  for (std::size_t row = 0; row < rows; ++row) {
    target[row] = static_cast<std::uint16_t>((low[row] | second[row] << 8) & mask);
  }
  for (unsigned shift = 16; shift < 8 * planes; shift += 8) {
    const unsigned char* plane = take(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      target[row] |= std::uint64_t{plane[row]} << shift;
    }
  }
}

}  // namespace kernlap::klap
