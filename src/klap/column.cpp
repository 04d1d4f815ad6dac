#include "klap/column.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "klap/malformed.hpp"

namespace kernlap::klap {
namespace {

constexpr unsigned max_planes = sizeof(std::uint64_t);

std::uint64_t key_of(std::uint32_t tag, protozero::pbf_wire_type type) {
  return (std::uint64_t{tag} << 3) | static_cast<std::uint64_t>(type);
}

/// A plane that is nearly all one value turns into a few matches, and needs no block of its own.
bool deserves_a_block(std::string_view plane) {
  constexpr std::size_t least_rows = 512;
  constexpr std::size_t samples = 61;
  if (plane.size() < least_rows) {
    return false;
  }
  std::size_t changes = 0;
  for (std::size_t at = 1; at < plane.size(); at += plane.size() / samples) {
    changes += plane[at] != plane[at - 1] ? 1 : 0;
  }
  return changes > 2;
}

/// Returns the bits in which any two of the values differ.
std::uint64_t varying_bits_of(std::span<const std::uint64_t> values) {
  // Two chains of work run side by side, where one would wait for its own last step.
  const std::uint64_t first = values.front();
  const std::size_t half = values.size() / 2;
  std::uint64_t in_front = 0;
  std::uint64_t in_back = values.back() ^ first;
  for (std::size_t row = 0; row < half; ++row) {
    in_front |= values[row] ^ first;
    in_back |= values[half + row] ^ first;
  }
  return in_front | in_back;
}

/// Writes the planes that the mask names, one after the other. Narrowing 64-bit numbers is the
/// costly step, so it is done once for two planes, in pieces that stay in the fastest cache.
void split_into_planes(std::span<const std::uint64_t> values, unsigned plane_mask, char* planes) {
  constexpr std::size_t piece_rows = 512;
  const std::size_t rows = values.size();
  std::array<std::uint16_t, piece_rows> pairs{};
  while (plane_mask != 0) {
    const int byte = std::countr_zero(plane_mask);
    const bool has_next_plane = (plane_mask >> (byte + 1) & 1) != 0;
    for (std::size_t first = 0; first < rows; first += piece_rows) {
      const std::size_t count = std::min(piece_rows, rows - first);
      for (std::size_t row = 0; row < count; ++row) {
        pairs[row] = static_cast<std::uint16_t>(values[first + row] >> (8 * byte));
      }
      for (std::size_t row = 0; row < count; ++row) {
        planes[first + row] = static_cast<char>(pairs[row]);
      }
      for (std::size_t row = 0; has_next_plane && row < count; ++row) {
        planes[rows + first + row] = static_cast<char>(pairs[row] >> 8);
      }
    }
    planes += has_next_plane ? 2 * rows : rows;
    plane_mask &= ~(0b11U << byte);
  }
}

}  // namespace

void ColumnWriter::clear() {
  size_ = 0;
  breaks_.clear();
}

char* ColumnWriter::extend(std::size_t bytes) {
  if (size_ + bytes > bytes_.size()) {
    bytes_.resize(2 * (size_ + bytes));
  }
  size_ += bytes;
  return bytes_.data() + size_ - bytes;
}

void ColumnWriter::put_varint(std::uint64_t number) {
  protozero::add_varint_to_buffer(extend(protozero::length_of_varint(number)), number);
}

void ColumnWriter::put_number(std::uint32_t tag, std::uint64_t number) {
  if (number != 0) {
    put_varint(key_of(tag, protozero::pbf_wire_type::varint));
    put_varint(number);
  }
}

void ColumnWriter::begin_column(std::uint32_t tag, unsigned plane_mask, std::uint64_t shared_bits,
                                std::size_t rows) {
  put_varint(key_of(tag, protozero::pbf_wire_type::length_delimited));
  put_varint(protozero::length_of_varint(plane_mask) + protozero::length_of_varint(shared_bits) +
             (std::popcount(plane_mask) * rows));
  put_varint(plane_mask);
  put_varint(shared_bits);
}

void ColumnWriter::put_constant_column(std::uint32_t tag, std::uint64_t value) {
  if (value != 0) {
    begin_column(tag, 0, value, 0);
  }
}

void ColumnWriter::put_column(std::uint32_t tag, std::span<const std::uint64_t> values) {
  if (values.empty()) {
    return;
  }
  const std::uint64_t first = values.front();
  const std::uint64_t varying_bits = varying_bits_of(values);
  if (varying_bits == 0) {
    put_constant_column(tag, first);
    return;
  }
  unsigned plane_mask = 0;
  std::uint64_t shared_bits = first;
  for (unsigned byte = 0; byte < max_planes; ++byte) {
    if (const std::uint64_t bits = std::uint64_t{0xff} << (8 * byte); (varying_bits & bits) != 0) {
      plane_mask |= 1U << byte;
      shared_bits &= ~bits;
    }
  }
  const std::size_t rows = values.size();
  begin_column(tag, plane_mask, shared_bits, rows);
  const std::size_t planes_begin = size_;
  split_into_planes(values, plane_mask, extend(std::popcount(plane_mask) * rows));
  for (std::size_t at = planes_begin; at < size_; at += rows) {
    if (deserves_a_block({&bytes_[at], rows})) {
      breaks_.push_back(at);
    }
  }
}

void StoredColumn::unpack(std::span<std::uint64_t> values) const {
  const std::size_t rows = values.size();
  if (planes.size() != std::popcount(plane_mask) * rows) {
    throw Malformed("a column does not have as many rows as its batch");
  }
  const std::uint64_t shared = shared_bits;
  const auto* plane = reinterpret_cast<const unsigned char*>(planes.data());
  std::uint64_t* target = values.data();
  unsigned left = plane_mask;
  if (constexpr unsigned lowest_two = 0b11; (left & lowest_two) == lowest_two) {
    // Most columns have just these two planes, which are joined before they are widened.
    for (std::size_t row = 0; row < rows; ++row) {
      target[row] = shared | static_cast<std::uint16_t>(plane[row] | plane[rows + row] << 8);
    }
    plane += 2 * rows;
    left &= ~lowest_two;
  } else {
    std::ranges::fill(values, shared);
  }
  for (; left != 0; left &= left - 1, plane += rows) {
    const int shift = 8 * std::countr_zero(left);
    for (std::size_t row = 0; row < rows; ++row) {
      target[row] |= std::uint64_t{plane[row]} << shift;
    }
  }
}

StoredColumn parse_column(std::string_view bytes) {
  const std::uint64_t plane_mask = take_varint(bytes);
  if (plane_mask >> max_planes != 0) {
    throw Malformed("a column is wider than 64 bits");
  }
  const std::uint64_t shared_bits = take_varint(bytes);
  return {static_cast<unsigned>(plane_mask), shared_bits, bytes};
}

std::uint64_t take_varint(std::string_view& bytes) {
  try {
    const char* next = bytes.data();
    const std::uint64_t number = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return number;
  } catch (const protozero::exception&) {
    throw Malformed("a number in a batch of events is cut short or too long");
  }
}

}  // namespace kernlap::klap
