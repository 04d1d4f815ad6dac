#include "backends/nvtx/agent/texts.hpp"

#include <array>
#include <cstring>
#include <set>

#include "base/process.hpp"

namespace kernlap::nvtx_agent {
namespace {

void append_code_point(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int following = 3;
  if (code < 0x10000) {
    following = code < 0x800 ? 1 : 2;
  }
  constexpr std::array<std::uint32_t, 4> leads = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads[following] | (code >> (6 * following) & 0x3f >> following));
  while (following-- > 0) {
    text += static_cast<char>(0x80 | (code >> (6 * following) & 0x3f));
  }
}

}  // namespace

std::mutex& registry_mutex() {
  static std::mutex& mutex = *[] {
    static std::mutex& made = *new std::mutex;
    base::on_fork([] { made.lock(); }, [] { made.unlock(); }, [] { made.unlock(); });
    return &made;
  }();
  return mutex;
}

const std::string* keep(std::string text) {
  static auto& texts = *new std::set<std::string>;
  const std::lock_guard lock(registry_mutex());
  return &*texts.insert(std::move(text)).first;
}

std::string to_utf8(const void* units, std::size_t unit_bytes, std::size_t most_units) {
  const auto unit_at = [&](std::size_t index) {
    std::uint32_t unit = 0;  // every system with NVTX is little-endian
    if (units != nullptr && index < most_units) {
      std::memcpy(&unit, static_cast<const char*>(units) + (index * unit_bytes), unit_bytes);
    }
    return unit;
  };
  constexpr std::uint32_t surrogate_mask = 0xfffffc00;
  std::string text;
  for (std::size_t index = 0; unit_at(index) != 0; ++index) {
    const std::uint32_t unit = unit_at(index);
    if (unit_bytes == 1) {
      text += static_cast<char>(unit);
    } else if ((unit & surrogate_mask) == 0xd800 &&
               (unit_at(index + 1) & surrogate_mask) == 0xdc00) {
      append_code_point(text, 0x10000 + ((unit & 0x3ff) << 10) + (unit_at(++index) & 0x3ff));
    } else {
      append_code_point(text, unit);
    }
  }
  return text;
}

}  // namespace kernlap::nvtx_agent
