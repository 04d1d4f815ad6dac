#include "base/text/units.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>

namespace kernlap::base {
namespace {

std::string scaled(double value, double step, std::span<const std::string_view> units,
                   bool is_whole) {
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) {
    value /= step;
  }
  const double size = std::abs(value);
  const int decimals = (unit == 0 && is_whole) || size >= 99.95 ? 0 : (size >= 9.995 ? 1 : 2);
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

}  // namespace

std::string format_time(std::optional<double> ns) {
  constexpr std::array<std::string_view, 4> units{"ns", "µs", "ms", "s"};
  return ns && std::isfinite(*ns) ? scaled(*ns, 1000, units, *ns == std::floor(*ns))
                                  : std::string(no_figure);
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 6> units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  return scaled(static_cast<double>(bytes), 1024, units, true);
}

std::string format_rate(std::optional<double> per_second, std::string_view unit) {
  constexpr std::array<std::string_view, 6> prefixes{"", "k", "M", "G", "T", "P"};
  return per_second && std::isfinite(*per_second)
             ? scaled(*per_second, 1000, prefixes, false).append(unit)
             : std::string(no_figure);
}

std::string format_share(double part, double whole) {
  if (!(whole > 0)) {
    return std::string(no_figure);
  }
  const double percent = 100 * part / whole;
  return fmt::format("{:.{}f}%", percent, std::abs(percent) >= 99.95 ? 0 : 1);
}

std::string format_count(std::uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : several);
}

}  // namespace kernlap::base
