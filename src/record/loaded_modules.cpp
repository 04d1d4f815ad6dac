#include "record/loaded_modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <xxhash.h>

#include <atomic>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/stacks/memory_map.hpp"
#include "record/python_interpreter.hpp"
#include "record/writer.hpp"

// A build for an older glibc uses this function wherever the system that it runs on has it.
#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
  std::uint64_t dlfo_flags;
  void* dlfo_map_start;
  void* dlfo_map_end;
  link_map* dlfo_link_map;
  std::uint64_t unused_fields[8];
};
extern "C" int _dl_find_object(void* address, dl_find_object* result) noexcept;
#endif
#pragma weak _dl_find_object

namespace kernlap::record {
namespace {

/// The list only grows, so it is read without a lock, and is whole in a forked child.
constinit std::atomic<const LoadedModule*> newest_module = nullptr;

std::span<const Elf64_Phdr> headers_of(const dl_phdr_info& info) {
  return {info.dlpi_phdr, info.dlpi_phnum};
}

/// Asks the loader, under its lock.
std::optional<dl_phdr_info> search_loaded(std::uint64_t address) {
  struct Search {
    std::uint64_t address;
    std::optional<dl_phdr_info> found;
  } search{address, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*bytes*/, void* data) {
        Search& wanted = *static_cast<Search*>(data);
        for (const Elf64_Phdr& header : headers_of(*info)) {
          if (header.p_type == PT_LOAD &&
              wanted.address - info->dlpi_addr - header.p_vaddr < header.p_memsz) {
            wanted.found = *info;
          }
        }
        return wanted.found ? 1 : 0;
      },
      &search);
  return search.found;
}

struct Occupant {
  std::uint64_t bias;
  const char* name;
};

/// What is loaded at an address now. A child that is forked while another thread holds the loader's
/// lock can never take it, so the path of a launch does without where glibc allows that.
std::optional<Occupant> occupant_at(std::uint64_t address) {
  if (_dl_find_object == nullptr) {
    const std::optional<dl_phdr_info> loaded = search_loaded(address);
    return loaded ? std::optional(Occupant{loaded->dlpi_addr, loaded->dlpi_name}) : std::nullopt;
  }
  dl_find_object found;  // NOLINT(cppcoreguidelines-pro-type-member-init): clearing it is slow
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) == 0) {
    return Occupant{found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name};
  }
  return std::nullopt;
}

/// The start of the build id, or without one a hash of the name.
[[gnu::no_sanitize_address]] std::uint64_t fingerprint_of(const std::byte* build_id,
                                                          const char* name) {
  if (build_id == nullptr) {
    return XXH3_64bits(name, std::strlen(name));
  }
  std::uint64_t start = 0;
  __builtin_memcpy(&start, build_id, sizeof start);
  return start;
}

const LoadedModule* add_module(const dl_phdr_info& info, std::uint64_t address) {
  // The loader may know only a relative path, or none.
  const std::vector<base::MappedRange> map = base::read_memory_map("self");
  const base::MappedRange* range = base::range_at(map, address);
  const base::ModuleFile file =
      range != nullptr ? base::file_of(*range) : base::ModuleFile{info.dlpi_name};
  const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/') + 1);

  auto* module = new LoadedModule{
      .id = define(Module{
          .bytes = file.bytes, .modified_ns = file.modified_ns, .path = define_name(file.path)}),
      .bias = info.dlpi_addr,
      .image = base::ModuleImage::of_loaded(headers_of(info), info.dlpi_addr),
      .is_kernlap = name.starts_with("libkernlap_") && !name.starts_with("libkernlap_bench")};
  module->is_permanent = module->is_kernlap || *info.dlpi_name == '\0';
  // Any library with the same bias has its first page there, so that much can be read later.
  constexpr std::uint64_t first_page_bytes = 4096;
  if (const base::Bytes id = module->image.build_id();
      id.size() >= sizeof(std::uint64_t) &&
      reinterpret_cast<std::uint64_t>(&id.back()) - module->bias < first_page_bytes) {
    module->build_id = id.data();
  }
  module->fingerprint = fingerprint_of(module->build_id, info.dlpi_name);
  if (name.starts_with("libpython")) {
    look_for_python(info.dlpi_name);
  }
  module->older = newest_module;
  while (!newest_module.compare_exchange_weak(module->older, module)) {
  }
  return module;
}

}  // namespace

bool LoadedModule::is_still_at(std::uint64_t address) const {
  if (is_permanent) {
    return true;
  }
  const std::optional<Occupant> occupant = occupant_at(address);
  return occupant && occupant->bias == bias &&
         fingerprint_of(build_id, occupant->name) == fingerprint;
}

const LoadedModule* module_at(std::uint64_t address) {
  for (const LoadedModule* module = newest_module; module != nullptr; module = module->older) {
    if (module->contains(address) && module->is_still_at(address)) {
      return module;
    }
  }
  const std::optional<dl_phdr_info> info =
      occupant_at(address) ? search_loaded(address) : std::nullopt;
  return info ? add_module(*info, address) : nullptr;
}

}  // namespace kernlap::record
