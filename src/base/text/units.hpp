// Figures as people read them, the same in every locale. What was not measured is a dash.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernlap::base {

inline constexpr std::string_view no_figure = "-";

/// Three digits and a unit: "1.25ms".
std::string format_time(std::optional<double> ns);
inline std::string format_time(std::optional<std::int64_t> ns) {
  return format_time(ns ? std::optional(static_cast<double>(*ns)) : std::nullopt);
}
inline std::string format_time(std::int64_t ns) {
  return format_time(std::optional(ns));
}
inline std::string format_time(double ns) {
  return format_time(std::optional(ns));
}

/// "1.25MiB".
std::string format_bytes(std::uint64_t bytes);
/// With a decimal prefix: "1.25GB/s" for the unit "B/s".
std::string format_rate(std::optional<double> per_second, std::string_view unit);
/// "12.5%".
std::string format_share(double part, double whole);
/// "20,002".
std::string format_count(std::uint64_t count);
/// "1 launch", "2 launches".
std::string counted(std::uint64_t count, std::string_view one, std::string_view several);

}  // namespace kernlap::base
