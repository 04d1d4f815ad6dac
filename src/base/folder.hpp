// The folders of `kernlap run`, so only for Linux. Failures are told as in file.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernlap::base {

/// The names in a folder, without "." and "..".
std::vector<std::string> list_folder(const std::string& path);
/// Removes a folder and the files directly in it.
void remove_folder(const std::string& path);
bool make_link(const std::string& target, const std::string& link);

/// Makes a folder that only this user can enter, named `prefix` and six random characters.
/// Returns its path, or nothing.
std::string make_private_folder(const std::string& prefix);
/// Whether this is a real folder of this user's.
bool is_own_folder(const std::string& path);
std::int64_t seconds_since_change(const std::string& path);
std::uint64_t free_bytes(const std::string& folder);

}  // namespace kernlap::base
