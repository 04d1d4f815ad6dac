// Puts the layer in front of an OpenCL library that does not load layers by itself.
//
// This library is in every process of a run, so it exports no OpenCL function: a program that looks
// for OpenCL must find only what it would find alone. Only once a program has found a function of
// such a library, by linking or by dlsym, is that address replaced with a stand-in.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "backends/attach.hpp"
#include "backends/elf_image.hpp"
#include "backends/opencl/preload/stand_ins.hpp"

namespace kernlap::opencl_preload {
namespace {

constexpr std::size_t not_counted = std::numeric_limits<std::size_t>::max();
/// How many images the process started with. Every other image can see their symbols.
constinit std::atomic<std::size_t> global_image_count = not_counted;

bool layer_is_listed() {
  const char* layers = std::getenv("OPENCL_LAYERS");
  return layers != nullptr && std::strstr(layers, "libkernlap_opencl.so") != nullptr;
}

bool is_opencl_library(const ElfImage& image) {
  return image.function("clGetPlatformIDs") != nullptr &&
         image.function("clEnqueueNDRangeKernel") != nullptr;
}

ElfImage global_provider(const char* name) {
  return find_image([&](const ElfImage& image, std::size_t position) {
    return position < global_image_count && image.function(name) != nullptr;
  });
}

/// Where the dynamic linker will send a call that it has not bound yet.
ElfImage likely_provider(const ElfImage& importer, const char* name) {
  ElfImage provider = global_provider(name);
  for (const bool must_be_needed : {true, false}) {
    if (!provider) {
      provider = find_image([&](const ElfImage& image, std::size_t /*position*/) {
        return image.function(name) != nullptr && (!must_be_needed || importer.needs(image));
      });
    }
  }
  return provider;
}

ElfImage image_at(const void* address) {
  return find_image(
      [&](const ElfImage& image, std::size_t /*position*/) { return image.contains(address); });
}

/// What a library is, judged by the names of the variable and the folder that a loader reads.
struct LibraryTraits {
  ElfImage image;
  bool has_layers = false;
  bool is_icd_loader = false;
};

const LibraryTraits& traits_of(const ElfImage& library) {
  static constinit LibraryTraits latest;
  if (latest.image != library) {
    latest = {library, library.mentions("OPENCL_LAYERS"), library.mentions("OpenCL/vendors")};
  }
  return latest;
}

/// The stand-in for a function that `provider` defines; null if the function needs none. Call it
/// inside find_image(), which keeps threads apart.
void* replacement_for(const char* name, std::size_t entry, const ElfImage& provider) {
  // The user's own preload may define a few of the functions, in front of the library.
  const bool is_global = provider == global_provider(name);
  const ElfImage library = is_global ? global_provider("clGetPlatformIDs") : provider;
  if (!library || !is_opencl_library(library)) {
    return nullptr;
  }
  const LibraryTraits& traits = traits_of(library);
  // A loader asks each driver for this one function, and must get the driver's own.
  const bool may_be_for_loader =
      !traits.is_icd_loader && std::strcmp(name, "clGetExtensionFunctionAddress") == 0;
  if ((traits.has_layers && layer_is_listed()) || may_be_for_loader) {
    return nullptr;
  }
  cl_icd_dispatch real{};
#define KERNLAP_FIND(wanted)                             \
  real.wanted = reinterpret_cast<decltype(real.wanted)>( \
      (is_global ? global_provider(#wanted) : library).function(#wanted));
  KERNLAP_OPENCL_HOOKED(KERNLAP_FIND)
  KERNLAP_OPENCL_CALLED(KERNLAP_FIND)
#undef KERNLAP_FIND
  return stand_in(real, traits.is_icd_loader, entry);
}

void replace_imports(const ElfImage& importer) {
  if (!importer.imports([](const char* name) { return hooked_entry(name).has_value(); }) ||
      is_opencl_library(importer)) {
    return;
  }
  importer.for_each_slot([&](const char* name, void** slot) {
    const std::optional<std::size_t> entry = hooked_entry(name);
    if (!entry || importer.function(name) != nullptr) {
      return;
    }
    // A call that is not bound yet leads back into the importer's own code.
    const bool is_unbound = importer.contains(*slot) && importer.is_call_slot(slot);
    const ElfImage provider = is_unbound ? likely_provider(importer, name) : image_at(*slot);
    if (provider && (is_unbound || provider.function(name) == *slot)) {
      if (void* replacement = replacement_for(name, *entry, provider)) {
        importer.overwrite(slot, replacement);
      }
    }
  });
}

/// How the list of images stands.
struct Census {
  unsigned long long added = 0;
  unsigned long long removed = 0;
  std::size_t count = 0;
};

Census take_census(bool counts_images) {
  struct Taking {
    bool counts_images;
    Census census;
  } taking{counts_images};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*bytes*/, void* data) {
        Taking& state = *static_cast<Taking*>(data);
        state.census = {loaded->dlpi_adds, loaded->dlpi_subs, state.census.count + 1};
        return state.counts_images ? 0 : 1;
      },
      &taking);
  return taking.census;
}

/// Looks at the images that were loaded since the last call.
[[gnu::noinline]] void replace_new_imports() {
  static constinit std::atomic<unsigned long long> added_when_done = 0;
  if (take_census(false).added == added_when_done) {
    return;
  }
  const int error = errno;
  const Census census = take_census(true);
  // This waits for another thread's dlopen, so that the images just counted are all relocated.
  Dl_info unused{};
  dladdr(&added_when_done, &unused);
  find_image([&](const ElfImage& /*first*/, std::size_t /*position*/) {
    static constinit Census done;
    static constinit bool layer_was_listed = false;
    // Positions hold only until an image is removed. And a program may set OPENCL_LAYERS anew.
    const bool starts_over =
        census.removed != done.removed || layer_is_listed() != layer_was_listed;
    find_image([&](const ElfImage& image, std::size_t position) {
      if ((starts_over || position >= done.count) && position < census.count) {
        replace_imports(image);
      }
      return false;
    });
    done = census;
    layer_was_listed = layer_is_listed();
    added_when_done = census.added;
    return true;
  });
  errno = error;
}

[[gnu::constructor]] void replace_first_imports() {
  global_image_count = take_census(true).count;
  replace_new_imports();
  backends::attach_listed_agents();
}

/// What dlsym gives in place of a function; null if it gives the function itself.
[[gnu::noinline]] void* replacement_for_lookup(void* handle, const char* name, const void* caller) {
  const std::optional<std::size_t> entry = hooked_entry(name);
  // An image that was linked without the usual start files is noticed only here. Before this
  // library's constructor has run, the caller may be a sanitizer that is not ready for more.
  if (entry || global_image_count != not_counted) {
    replace_new_imports();
  }
  void* found = entry ? real_dlsym()(handle, name) : nullptr;
  void* replacement = nullptr;
  if (found != nullptr) {
    find_image([&](const ElfImage& provider, std::size_t /*position*/) {
      // A library that has stand-ins may look up what lies below it, and must not get them again.
      if (provider.function(name) == found && !is_real_function_in(*entry, image_at(caller))) {
        replacement = replacement_for(name, *entry, provider);
      }
      return provider.contains(found);
    });
  }
  return replacement;
}

}  // namespace
}  // namespace kernlap::opencl_preload

/// The C library's start files call this hook, if anyone defines it, in every image that is loaded:
/// after its relocation, and before its constructors. Wrapping dlopen instead would change where it
/// searches, as it takes the search path from its caller.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  namespace preload = kernlap::opencl_preload;
  if (preload::global_image_count != preload::not_counted) {
    preload::replace_new_imports();
  }
  kernlap::backends::attach_listed_agents();
}

extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  namespace preload = kernlap::opencl_preload;
  if (handle != RTLD_NEXT) {
    if (void* replacement =
            preload::replacement_for_lookup(handle, name, __builtin_return_address(0))) {
      return replacement;
    }
  }
  // A tail call: dlsym tells from its return address which library is asking.
  return preload::real_dlsym()(handle, name);
}
