#include "base/folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>

namespace kernlap::base {

namespace fs = std::filesystem;

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); entry != fs::end(entry); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

void remove_folder(const std::string& path) {
  // A process that is just starting may add a file between the listing and the removal.
  std::error_code error;
  for (int attempt = 0; attempt == 0 || (error && attempt < 8); ++attempt) {
    fs::remove_all(path, error);
  }
}

bool make_link(const std::string& target, const std::string& link) {
  std::error_code error;
  fs::create_symlink(target, link, error);
  return !error;
}

std::string make_private_folder(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  return mkdtemp(path.data()) != nullptr && chmod(path.c_str(), 0700) == 0 ? path : "";
}

bool is_own_folder(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

std::int64_t seconds_since_change(const std::string& path) {
  std::error_code error;
  const fs::file_time_type changed = fs::last_write_time(path, error);
  return error ? 0 : (fs::file_time_type::clock::now() - changed) / std::chrono::seconds(1);
}

std::uint64_t free_bytes(const std::string& folder) {
  std::error_code error;
  const fs::space_info space = fs::space(folder, error);
  return error ? 0 : space.available;
}

}  // namespace kernlap::base
