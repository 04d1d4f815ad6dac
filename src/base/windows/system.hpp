// The system's header, and text as it wants it. Everywhere else, text is UTF-8.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <string>
#include <string_view>

namespace kernlap::base {

inline std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string narrow(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

/// The longest path or variable, with its end.
inline constexpr DWORD max_text_units = 32768;

inline std::string file_of(HMODULE module) {
  std::wstring path(max_text_units, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), max_text_units));
  return narrow(path);
}

}  // namespace kernlap::base
