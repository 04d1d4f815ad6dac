// Where each version of CPython keeps its threads, frames and code, and how it encodes lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernlap::base {

/// Offsets in bytes, for 64-bit builds with the GIL. They come from `offsetof` on the headers of
/// each version. A field that a version lacks is `none`.
struct PythonLayout {
  static constexpr std::int32_t none = -1;

  int minor_version;

  std::int32_t runtime_main_interpreter;
  std::int32_t interpreter_first_thread;
  std::int32_t thread_id;     ///< the system's from 3.11 on, and before that a pthread_t
  std::int32_t thread_frame;  ///< the innermost frame, or the _PyCFrame that points to it
  std::int32_t c_frame_frame;

  std::int32_t frame_caller;
  std::int32_t frame_code;
  std::int32_t frame_instruction;  ///< a pointer from 3.11 on, and before that an index
  std::int32_t frame_owner;

  std::int32_t code_first_line;
  std::int32_t code_file;
  std::int32_t code_name;
  std::int32_t code_line_table;
  std::int32_t code_instructions;

  std::int32_t ascii_characters;
  std::int32_t unicode_characters;

  // These are the same in every version.
  static constexpr std::int32_t thread_next = 8;
  static constexpr std::int32_t object_type = 8;
  static constexpr std::int32_t object_length = 16;
  static constexpr std::int32_t text_hash = 24;
  static constexpr std::int32_t text_state = 32;
  static constexpr std::int32_t bytes_content = 32;
};

/// The layout of Python 3.`minor_version`. Null for a version that is not known.
const PythonLayout* python_layout(int minor_version);

/// Only a build without the GIL exports this. Its objects have another layout.
inline constexpr const char* python_free_threading_symbol = "_Py_DecRefShared";

/// The line of the instruction that lies `offset` bytes into a function's code; 0 if it has none.
std::uint32_t python_line(const PythonLayout& layout, std::string_view line_table,
                          std::int32_t first_line, std::int64_t offset);

/// Turns the characters of a Python string, of `width` bytes each, into UTF-8.
std::string python_text_to_utf8(std::string_view characters, std::size_t width);

}  // namespace kernlap::base
