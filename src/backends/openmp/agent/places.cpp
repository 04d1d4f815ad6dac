#include "backends/openmp/agent/places.hpp"

#include <dlfcn.h>
#include <link.h>

#include <map>
#include <mutex>
#include <utility>

#include "base/stacks/memory_map.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::openmp_agent {
namespace {

record::Id define_place(const char* what, const void* instruction) {
  const std::uint64_t address = reinterpret_cast<std::uintptr_t>(instruction);
  const std::vector<base::MappedRange> map = base::read_memory_map("self");
  const base::MappedRange* range = base::range_at(map, address);
  Dl_info unused{};
  link_map* image = nullptr;
  if (range == nullptr ||
      dladdr1(instruction, &unused, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP) == 0) {
    return record::define_name(what);
  }
  const base::ModuleFile file = base::file_of(*range);
  const record::Id module = record::define(record::Module{.bytes = file.bytes,
                                                          .modified_ns = file.modified_ns,
                                                          .path = record::define_name(file.path)});
  return record::define(record::PlaceName{
      record::define_name(what), {module, static_cast<std::uint32_t>(address - image->l_addr)}});
}

}  // namespace

record::Id name_at(const char* what, const void* instruction) {
  return capture::unnoticed([&] {
    static constinit std::mutex mutex;
    static auto& names = *new std::map<std::pair<const char*, const void*>, record::Id>;
    {
      const std::lock_guard lock(mutex);
      if (const auto found = names.find({what, instruction}); found != names.end()) {
        return found->second;
      }
    }
    // This takes the dynamic linker's lock, whose holder may be waiting for ours.
    const record::Id name = define_place(what, instruction);
    const std::lock_guard lock(mutex);
    return names[{what, instruction}] = name;
  });
}

}  // namespace kernlap::openmp_agent
