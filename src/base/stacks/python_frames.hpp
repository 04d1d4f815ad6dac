// Reads the frames of a Python thread straight from the interpreter's memory, so that neither the
// GIL nor any function of the interpreter is needed.
#pragma once

#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/stacks/python_code.hpp"

namespace kernlap::base {

/// Where a frame stands.
struct PythonPosition {
  std::uint64_t code = 0;   ///< the address of its code object
  std::int64_t offset = 0;  ///< of its instruction, in bytes
};

struct PythonPlace {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

/// `Memory` has the `load` and `view` of ProcessMemory. The frames of a thread that runs meanwhile
/// may be torn, so nothing that is read is trusted.
template <class Memory>
class PythonFrames {
 public:
  /// `code_type` is the address of PyCode_Type.
  PythonFrames(const PythonLayout& layout, std::uint64_t code_type, Memory& memory)
      : layout_(layout), code_type_(code_type), memory_(memory) {}

  /// Fills `out` from the innermost frame of a PyThreadState on, and returns the part that it used.
  std::span<PythonPosition> positions(std::uint64_t thread, std::span<PythonPosition> out) {
    std::uint64_t frame = word(thread + layout_.thread_frame);
    if (frame != 0 && layout_.c_frame_frame != PythonLayout::none) {
      frame = word(frame + layout_.c_frame_frame);
    }
    std::size_t count = 0;
    for (std::size_t steps = 0; frame != 0 && count < out.size() && steps < 2 * out.size();
         ++steps) {
      if (!is_entry_from_c(frame)) {
        // From 3.14 on, the low bits of this pointer are tags.
        const std::uint64_t code = word(frame + layout_.frame_code) & ~std::uint64_t{7};
        if (code == 0 || word(code + PythonLayout::object_type) != code_type_) {
          break;
        }
        // The interpreter's own trampolines have no line.
        if (first_line(code) != 0) {
          out[count++] = {code, offset_of(frame, code)};
        }
      }
      frame = word(frame + layout_.frame_caller);
    }
    return out.first(count);
  }

  /// Equal for two positions only if place() is. It is the key for a cache, which the address of
  /// the code cannot be: code is freed, and other code takes its address.
  std::uint64_t fingerprint(const PythonPosition& position) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    std::uint64_t seed = text_hash(word(position.code + layout_.code_file));
    seed = (seed * odd) + text_hash(word(position.code + layout_.code_name));
    seed = (seed * odd) + first_line(position.code);
    seed = (seed * odd) + position.offset;
    const std::string_view table = line_table(position.code);
    return XXH64(table.data(), table.size(), seed);
  }

  PythonPlace place(const PythonPosition& position) {
    PythonPlace found;
    found.function = text(word(position.code + layout_.code_name));
    found.file = text(word(position.code + layout_.code_file));
    found.line =
        python_line(layout_, line_table(position.code), first_line(position.code), position.offset);
    return found;
  }

 private:
  std::uint64_t word(std::uint64_t address) {
    return memory_.template load<std::uint64_t>(address);
  }
  std::int32_t first_line(std::uint64_t code) {
    return memory_.template load<std::int32_t>(code + layout_.code_first_line);
  }

  /// Such a frame only marks where C called into the interpreter.
  bool is_entry_from_c(std::uint64_t frame) {
    constexpr std::uint8_t first_owner_in_c = 3;
    return layout_.frame_owner != PythonLayout::none &&
           memory_.template load<std::uint8_t>(frame + layout_.frame_owner) >= first_owner_in_c;
  }

  std::int64_t offset_of(std::uint64_t frame, std::uint64_t code) {
    const std::uint64_t field = frame + layout_.frame_instruction;
    if (layout_.code_instructions != PythonLayout::none) {
      return static_cast<std::int64_t>(word(field) - code - layout_.code_instructions);
    }
    const std::int64_t index = memory_.template load<std::int32_t>(field);
    return layout_.minor_version == 9 ? index : 2 * index;
  }

  std::string_view line_table(std::uint64_t code) {
    constexpr std::uint64_t most_bytes = 1 << 20;
    const std::uint64_t table = word(code + layout_.code_line_table);
    const std::uint64_t bytes = word(table + PythonLayout::object_length);
    return memory_.view(table + PythonLayout::bytes_content, bytes <= most_bytes ? bytes : 0);
  }

  std::string text(std::uint64_t object) {
    constexpr std::uint64_t most_characters = 4096;
    const auto state = memory_.template load<std::uint8_t>(object + PythonLayout::text_state);
    const std::size_t width = state >> 2 & 7;
    const bool is_compact = (state & 0x20) != 0;
    const bool is_ascii = (state & 0x40) != 0;
    if (!is_compact || (width != 1 && width != 2 && width != 4)) {
      return {};
    }
    const std::uint64_t length =
        std::min(word(object + PythonLayout::object_length), most_characters);
    const std::uint64_t characters =
        object + (is_ascii ? layout_.ascii_characters : layout_.unicode_characters);
    return python_text_to_utf8(memory_.view(characters, length * width), width);
  }

  /// Python has already hashed nearly every name.
  std::uint64_t text_hash(std::uint64_t object) {
    const std::uint64_t hash = word(object + PythonLayout::text_hash);
    if (hash != ~std::uint64_t{0}) [[likely]] {
      return hash;
    }
    const std::string content = text(object);
    return XXH64(content.data(), content.size(), 0);
  }

  const PythonLayout& layout_;
  std::uint64_t code_type_;
  Memory& memory_;
};

}  // namespace kernlap::base
