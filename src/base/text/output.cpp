#include "base/text/output.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/text/paths.hpp"
#include "kernlap/error.hpp"

namespace kernlap::base {

namespace fs = std::filesystem;

Output::Output(const std::string& path) : path_(path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    path_ = "the standard output";
    return;
  }
  std::error_code error;
  const fs::path named = path_of(path);
  const fs::file_status status = fs::status(named, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    stream_ = std::fopen(path.c_str(), "wb");
  } else {
    // Renaming would replace even a file that its owner has write-protected.
    if (fs::exists(status) && !base::File(path, base::File::Mode::overwrite)) {
      fail();
    }
    const fs::path target = fs::exists(status) ? fs::canonical(named, error) : named;
    target_ = target.string();
    draft_ =
        (target.parent_path() / fmt::format(".kernlap-{:x}.part", base::monotonic_ns())).string();
    base::File draft(draft_, base::File::Mode::create);
    stream_ = draft ? draft.into_stream() : nullptr;
    if (stream_ != nullptr && fs::exists(status)) {
      fs::permissions(path_of(draft_), status.permissions(), error);
    }
  }
  if (stream_ == nullptr) {
    fail();
  }
}

Output::~Output() {
  if (stream_ != nullptr && stream_ != stdout) {
    std::fclose(stream_);
  }
  if (!draft_.empty()) {
    base::remove_file(draft_);
  }
}

void Output::fail() const {
  throw Error(fmt::format("{}: cannot write: {}", path_, std::generic_category().message(errno)));
}

void Output::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) {
    fail();
  }
}

void Output::commit() {
  if ((stream_ == stdout ? std::fflush(stream_) : std::fclose(std::exchange(stream_, nullptr))) !=
          0 ||
      (!draft_.empty() && !base::rename_file(draft_, target_))) {
    fail();
  }
  draft_.clear();
}

}  // namespace kernlap::base
