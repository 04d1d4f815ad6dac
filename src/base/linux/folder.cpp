#include "base/folder.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "base/file.hpp"

namespace kernlap::base {

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  if (DIR* folder = opendir(path.c_str())) {
    while (const dirent* entry = readdir(folder)) {
      if (const std::string_view name = entry->d_name; name != "." && name != "..") {
        names.emplace_back(name);
      }
    }
    closedir(folder);
  }
  return names;
}

void remove_folder(const std::string& path) {
  // A process that is just starting may add a file between the listing and the removal.
  for (int attempt = 0; attempt < 8 && rmdir(path.c_str()) != 0 && errno == ENOTEMPTY; ++attempt) {
    for (const std::string& name : list_folder(path)) {
      remove_file((path + '/').append(name));
    }
  }
}

bool make_link(const std::string& target, const std::string& link) {
  return symlink(target.c_str(), link.c_str()) == 0;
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
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? std::time(nullptr) - status.st_mtime : 0;
}

std::uint64_t free_bytes(const std::string& folder) {
  struct statvfs status{};
  return statvfs(folder.c_str(), &status) == 0 ? std::uint64_t{status.f_bavail} * status.f_frsize
                                               : 0;
}

}  // namespace kernlap::base
