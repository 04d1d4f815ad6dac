// This is part of the preload, the one agent that is in every process, so it may use only libc.
#include "backends/library_watch.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/undisturbed.hpp"

namespace kernlap::backends {
namespace {

bool process_has_library(char* part_of_name) {
  const auto has_that_name = [](dl_phdr_info* library, size_t /*bytes*/, void* part) {
    const char* name = library->dlpi_name;
    return name != nullptr && std::strstr(name, static_cast<const char*>(part)) != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(has_that_name, part_of_name) != 0;
}

/// It runs at the start for the libraries that are linked, and at the end for those opened since.
[[gnu::constructor, gnu::destructor]] void note_watched_libraries() {
  const base::UndisturbedScope undisturbed;
  const char* session = std::getenv("KERNLAP_SESSION");
  if (session == nullptr) {
    return;
  }
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s%s", session, watch_list_file);
  const int list_file = open(path, O_RDONLY | O_CLOEXEC);
  if (list_file < 0) {
    return;
  }
  char list[max_watch_list_bytes + 1];
  const ssize_t bytes = read(list_file, list, max_watch_list_bytes);
  close(list_file);
  list[bytes > 0 ? bytes : 0] = '\0';

  char* rest = nullptr;
  for (char* name = strtok_r(list, "\n", &rest); name != nullptr;
       name = strtok_r(nullptr, "\n", &rest)) {
    if (process_has_library(name)) {
      std::snprintf(path, sizeof path, "%s%s%s", session, seen_library_prefix, name);
      if (const int made = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600); made >= 0) {
        close(made);
      }
    }
  }
}

}  // namespace
}  // namespace kernlap::backends
