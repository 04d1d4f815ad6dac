// Part of the preload, the one agent that is in every process. It tells `kernlap run` which other
// vendors' libraries the process has, by leaving an empty file in the session's folder for each.
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/undisturbed.hpp"

namespace {

int note_library(dl_phdr_info* library, size_t /*bytes*/, void* session) {
  constexpr const char* signs[][2] = {
      {"libamdhip64.so", "hip"}, {"libcuda.so", "cuda"}, {"libcudart.so", "cudart"}};
  for (const auto& [file, sign] : signs) {
    if (library->dlpi_name != nullptr && std::strstr(library->dlpi_name, file) != nullptr) {
      char path[PATH_MAX];
      std::snprintf(path, sizeof path, "%s/%s", static_cast<const char*>(session), sign);
      if (const int made = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600); made >= 0) {
        close(made);
      }
    }
  }
  return 0;
}

/// At the start for those that are linked, and at the end for those that were opened since.
[[gnu::constructor, gnu::destructor]] void note_libraries() {
  const kernlap::base::UndisturbedScope undisturbed;
  if (char* session = std::getenv("KERNLAP_SESSION")) {
    dl_iterate_phdr(note_library, session);
  }
}

}  // namespace
