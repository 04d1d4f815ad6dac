// The values of options. Each function throws an Error that names the option and gives an example.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernlap::base {

/// "1.5s", "200ms", "2min"; a bare number is seconds.
std::int64_t parse_duration_ns(std::string_view option, const std::string& text);
std::optional<std::int64_t> parse_duration_ns(std::string_view option,
                                              const std::optional<std::string>& text);
/// "4096", "64K", "1.5GiB": K, M, G and T are powers of 1,024, with or without "B" or "iB".
std::uint64_t parse_size(std::string_view option, const std::string& text);
/// A whole number from 0 up.
std::int64_t parse_count(std::string_view option, const std::string& text);
/// "5%" or "0.05".
double parse_share(std::string_view option, const std::string& text);
/// Each word may hold several, between commas.
std::vector<std::string> split_lists(const std::vector<std::string>& words);

/// "-3", "64K" or "2^20".
std::int64_t parse_integer(std::string_view option, const std::string& text);

}  // namespace kernlap::base
