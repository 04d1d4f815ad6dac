#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace scripted {

/// From the variable SCRIPTED, which holds "name=value,...".
inline std::int64_t setting(std::string_view name, std::int64_t usual = 0) {
  const char* text = std::getenv("SCRIPTED");
  const std::string all = std::string(",") + (text != nullptr ? text : "");
  const std::size_t at = all.find(',' + std::string(name) + '=');
  return at == std::string::npos ? usual : std::atoll(&all[at + name.size() + 2]);
}

}  // namespace scripted
