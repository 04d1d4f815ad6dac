#include "base/stacks/python_code.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace kernlap::base {
namespace {

constexpr std::int32_t none = PythonLayout::none;

// clang-format off
constexpr std::array<PythonLayout, 6> python_layouts{{
    //    threads                     frames              code                      text
    {9,   40,  8,    176, 24, none,   24, 32, 104, none,  40, 104, 112, 120, none,  48, 72},
    {10,  40,  8,    176, 24, none,   24, 32, 96,  none,  40, 104, 112, 120, none,  48, 72},
    {11,  48,  16,   160, 56, 8,      48, 32, 56,  69,    72, 112, 120, 136, 184,   48, 72},
    {12,  48,  72,   144, 56, 0,      8,  0,  56,  70,    68, 112, 120, 136, 192,   40, 56},
    {13,  640, 7344, 160, 72, none,   8,  0,  56,  70,    68, 112, 120, 136, 200,   40, 56},
    {14,  816, 7344, 160, 72, none,   8,  0,  56,  74,    68, 112, 120, 136, 208,   40, 56},
}};
// clang-format on

/// Python 3.9 has pairs of a step in bytes and a step in lines.
std::int64_t line_by_steps(std::string_view table, std::int64_t line, std::int64_t offset) {
  for (; table.size() >= 2; table.remove_prefix(2)) {
    offset -= static_cast<std::uint8_t>(table[0]);
    if (offset < 0) {
      break;
    }
    line += static_cast<std::int8_t>(table[1]);
  }
  return line;
}

/// Python 3.10 has pairs of a range's length in bytes and the step to its line.
std::int64_t line_by_ranges(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr std::int8_t has_no_line = -128;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<std::int8_t>(table[1]);
    line += step != has_no_line ? step : 0;
    offset -= static_cast<std::uint8_t>(table[0]);
    if (offset < 0) {
      return step != has_no_line ? line : 0;
    }
  }
  return 0;
}

/// A signed number in groups of six bits, whose lowest bit is its sign.
std::int64_t leading_line_step(std::string_view bytes) {
  std::int64_t value = 0;
  for (std::size_t index = 0; index < std::min<std::size_t>(bytes.size(), 6); ++index) {
    value |= std::int64_t{bytes[index] & 0x3f} << (6 * index);
    if ((bytes[index] & 0x40) == 0) {
      break;
    }
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

/// From 3.11 on, only the first byte of an entry has its high bit set. That byte also holds the
/// entry's form, and its length in instructions of two bytes.
std::int64_t line_by_locations(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr int same_line = 10;  // the next two forms step one and two lines
  constexpr int without_columns = 13;
  constexpr int has_no_line = 15;
  for (std::size_t index = 0; index < table.size(); ++index) {
    const auto first = static_cast<std::uint8_t>(table[index]);
    if ((first & 0x80) == 0) {
      continue;
    }
    const int form = first >> 3 & 15;
    if (form >= without_columns && form != has_no_line) {
      line += leading_line_step(table.substr(index + 1));
    } else if (form > same_line && form < without_columns) {
      line += form - same_line;
    }
    offset -= std::int64_t{2} * ((first & 7) + 1);
    if (offset < 0) {
      return form != has_no_line ? line : 0;
    }
  }
  return 0;
}

}  // namespace

const PythonLayout* python_layout(int minor_version) {
  const auto* found =
      std::ranges::find(python_layouts, minor_version, &PythonLayout::minor_version);
  return found != python_layouts.end() ? found : nullptr;
}

std::uint32_t python_line(const PythonLayout& layout, std::string_view line_table,
                          std::int32_t first_line, std::int64_t offset) {
  auto* decode = line_by_locations;
  if (layout.minor_version < 11) {
    decode = layout.minor_version == 9 ? line_by_steps : line_by_ranges;
  }
  // A frame that has not begun to run stands just before its first instruction.
  const std::int64_t line = offset < 0 ? first_line : decode(line_table, first_line, offset);
  return static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0));
}

std::string python_text_to_utf8(std::string_view characters, std::size_t width) {
  std::string text;
  for (; characters.size() >= width; characters.remove_prefix(width)) {
    std::uint32_t point = 0;
    std::memcpy(&point, characters.data(), width);
    // Python keeps a byte of a path that is no UTF-8 as a lone surrogate.
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
      text += static_cast<char>(point);
      continue;
    }
    int following = 1 + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
    text += static_cast<char>((0xff80U >> following) | (point >> (6 * following)));
    while (following-- > 0) {
      text += static_cast<char>(0x80 | (point >> (6 * following) & 0x3f));
    }
  }
  return text;
}

}  // namespace kernlap::base
