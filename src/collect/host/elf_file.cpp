#include "collect/host/elf_file.hpp"

#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/stacks/memory_map.hpp"

namespace kernlap::collect {
namespace {

/// Without its path. It is empty for anything but a plain file.
base::ModuleFile version_of(const Descriptor& descriptor) {
  struct stat status{};
  if (fstat(descriptor.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return {};
  }
  return {.bytes = static_cast<std::uint64_t>(status.st_size),
          .modified_ns = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

void start_libelf() {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

}  // namespace

bool ElfFile::adopt(Elf* elf) {
  elf_ = elf;
  std::size_t bytes = 0;
  const char* content = elf_kind(elf_) == ELF_K_ELF ? elf_rawfile(elf_, &bytes) : nullptr;
  if (content != nullptr) {
    image_ = base::ModuleImage::of_file(std::as_bytes(std::span(content, bytes)));
  }
  return content != nullptr;
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->descriptor_ = Descriptor(path);
  file->version_ = version_of(file->descriptor_);
  if (file->version_.bytes == 0 ||
      !file->adopt(elf_begin(file->descriptor_.number(), ELF_C_READ_MMAP, nullptr))) {
    return nullptr;
  }
  return file;
}

/// The kernel gives every process the same one, so this process's own stands for the program's.
std::unique_ptr<ElfFile> ElfFile::open_vdso() {
  start_libelf();
  const std::vector<base::MappedRange> map = base::read_memory_map("self");
  const base::MappedRange* range = base::range_at(map, getauxval(AT_SYSINFO_EHDR));
  if (range == nullptr) {
    return nullptr;
  }
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->copy_.assign(reinterpret_cast<const char*>(range->begin),
                     reinterpret_cast<const char*>(range->end));
  if (!file->adopt(elf_memory(file->copy_.data(), file->copy_.size()))) {
    return nullptr;
  }
  return file;
}

std::unique_ptr<ElfFile> ElfFile::open(const base::ModuleFile& module) {
  if (module.path == "[vdso]") {
    return open_vdso();
  }
  std::unique_ptr<ElfFile> file = module.bytes != 0 ? open(module.path) : nullptr;
  if (file &&
      (file->version_.bytes != module.bytes || file->version_.modified_ns != module.modified_ns)) {
    return nullptr;
  }
  return file;
}

bool ElfFile::is_unchanged() const {
  return !descriptor_ || version_of(descriptor_) == version_;
}

std::vector<ElfFile::Symbol> ElfFile::symbols(Symbols which) const {
  std::vector<Symbol> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const bool is_wanted = header.sh_type == SHT_DYNSYM ||
                           (header.sh_type == SHT_SYMTAB && which == Symbols::functions);
    Elf_Data* table = is_wanted ? elf_getdata(section, nullptr) : nullptr;
    GElf_Sym symbol{};
    for (int index = 0; table != nullptr && gelf_getsym(table, index, &symbol) != nullptr;
         ++index) {
      if (symbol.st_shndx == SHN_UNDEF ||
          (which == Symbols::functions && GELF_ST_TYPE(symbol.st_info) != STT_FUNC)) {
        continue;
      }
      if (const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name)) {
        found.push_back({symbol.st_value, symbol.st_size, name});
      }
    }
  }
  return found;
}

}  // namespace kernlap::collect
