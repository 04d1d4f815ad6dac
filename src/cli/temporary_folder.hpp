// A place for the files that a command needs only while it runs.
#pragma once

#include <filesystem>
#include <string>

#include "base/file.hpp"
#include "base/folder.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {

/// A private folder that is removed with the files in it.
class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_(base::make_private_folder(
            (std::filesystem::temp_directory_path() / "kernlap-work-").string())) {
    if (path_.empty()) {
      throw Error("cannot make a temporary folder: " + base::last_error());
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { base::remove_folder(path_); }

  std::string operator/(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace kernlap::cli
