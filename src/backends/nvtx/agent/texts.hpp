// The program's texts, as the agent reads and keeps them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace kernlap::nvtx_agent {

/// Guards all that the program has registered. A forked child finds it free.
std::mutex& registry_mutex();

/// The handle of a domain or a registered string is the address of its text, kept for good.
const std::string* keep(std::string text);
inline std::string_view text_of_handle(const void* handle) {
  return handle != nullptr ? std::string_view(*static_cast<const std::string*>(handle)) : "";
}

/// As UTF-8, whatever the locale. `units` are 1, 2 or 4 bytes wide and need not be aligned. The
/// text ends at a zero, or after `most_units`.
std::string to_utf8(const void* units, std::size_t unit_bytes, std::size_t most_units = SIZE_MAX);

inline std::string_view text_of(const char* text) {
  return text != nullptr ? text : "";
}
inline std::string text_of(const wchar_t* text) {
  return to_utf8(text, sizeof(wchar_t));
}

}  // namespace kernlap::nvtx_agent
