// This is also part of the preload, the one agent that is in every process, so it may use only
// libc.
#include "backends/attach.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "backends/elf_image.hpp"
#include "base/undisturbed.hpp"

namespace kernlap::backends {
namespace {

/// Returns the position of the first image that this function has not been asked about before.
std::size_t take_new_images(const ImageCounts& now) {
  static constinit std::uint64_t loads_before = 0;
  std::size_t first_new = 0;
  // find_image() keeps threads apart.
  find_image([&](const ElfImage& /*first*/, std::size_t /*position*/) {
    // New images come last, however many others were removed meanwhile.
    const std::uint64_t loads = now.loads > loads_before ? now.loads - loads_before : 0;
    first_new = loads < now.present ? now.present - loads : 0;
    loads_before += loads;
    return true;
  });
  return first_new;
}

void note_failure(const char* reason) {
  const char* session = std::getenv("KERNLAP_SESSION");
  if (session == nullptr || reason == nullptr) {
    return;
  }
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s%s", session, attach_failure_file);
  if (std::FILE* file = std::fopen(path.data(), "we")) {
    std::fputs(reason, file);
    std::fclose(file);
  }
}

bool is_overridden(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || std::strstr(value, "libkernlap_") != nullptr) {
    return false;
  }
  return static_cast<bool>(find_image([&](const ElfImage& image, std::size_t position) {
    return position == 0 && image.mentions(variable);
  }));
}

void follow_entry(std::string_view entry, std::size_t first_image) {
  std::array<char, PATH_MAX> text{};
  const std::size_t equals_sign = entry.find('=');
  if (equals_sign == std::string_view::npos || entry.size() >= text.size()) {
    return;
  }
  std::memcpy(text.data(), entry.data(), entry.size());
  text[equals_sign] = '\0';
  if (trigger_holds({static_cast<AttachTrigger::When>(text[0]), &text[1]}, first_image) &&
      !attach_agent(&text[equals_sign + 1])) {
    note_failure(dlerror());
  }
}

}  // namespace

ImageCounts count_images() {
  ImageCounts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* image, std::size_t /*bytes*/, void* data) {
        ImageCounts& so_far = *static_cast<ImageCounts*>(data);
        so_far = {image->dlpi_adds, image->dlpi_subs, so_far.present + 1};
        return 0;
      },
      &counts);
  return counts;
}

bool trigger_holds(const AttachTrigger& trigger, std::size_t first_image) {
  if (trigger.when == AttachTrigger::When::overridden) {
    return first_image == 0 && is_overridden(trigger.symbol);
  }
  const auto is_the_symbol = [&](const char* name) {
    return std::strcmp(name, trigger.symbol) == 0;
  };
  const auto fits = [&](const ElfImage& image, std::size_t /*position*/) {
    return trigger.when == AttachTrigger::When::defined ? image.function(trigger.symbol) != nullptr
                                                        : image.imports(is_the_symbol);
  };
  return static_cast<bool>(find_image(fits, first_image));
}

bool attach_agent(const char* path) {
  void* handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  link_map* agent = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&agent)) != 0) {
    return false;
  }
  // The preload has its own dlsym, which is not to be entered from here.
  const ElfImage image = find_image(
      [&](const ElfImage& it, std::size_t /*position*/) { return it.contains(agent->l_ld); });
  if (const auto attach = reinterpret_cast<void (*)()>(image.function("kernlap_attach"))) {
    attach();
  }
  return true;
}

void attach_listed_agents() {
  // There is no environment until the C library has started.
  const char* list = environ != nullptr ? std::getenv(attach_variable) : nullptr;
  if (list == nullptr) {
    return;
  }
  const base::UndisturbedScope undisturbed;
  const ImageCounts counts = count_images();
  const std::size_t first_new = take_new_images(counts);
  for (const char* entry = list; first_new < counts.present && *entry != '\0';) {
    const std::size_t length = std::strcspn(entry, ":");
    follow_entry({entry, length}, first_new);
    entry += entry[length] == ':' ? length + 1 : length;
  }
}

}  // namespace kernlap::backends
