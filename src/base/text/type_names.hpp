// The last step of demangling, which the demanglers share.
#pragma once

#include <string>
#include <string_view>

namespace kernlap::base {

/// Where a kernel is named by a C++ type, its compiler gives it the symbol of that type's name. The
/// type alone is what the user wrote.
inline std::string without_type_name_words(std::string demangled) {
  constexpr std::string_view words = "typeinfo name for ";
  if (demangled.starts_with(words)) {
    demangled.erase(0, words.size());
  }
  return demangled;
}

}  // namespace kernlap::base
