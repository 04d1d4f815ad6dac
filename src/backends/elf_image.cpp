#include "backends/elf_image.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace kernlap::backends {

ElfW(Addr) ElfImage::dynamic_value(ElfW(Sxword) tag) const {
  for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      return entry->d_un.d_val;
    }
  }
  return 0;
}

template <class Table>
const Table* ElfImage::dynamic_table(ElfW(Sxword) tag) const {
  // The dynamic linker adds the base to these addresses only where the section is writable.
  const ElfW(Addr) address = dynamic_value(tag);
  return reinterpret_cast<const Table*>(address != 0 && address < base_ ? base_ + address
                                                                        : address);
}

ElfImage::ElfImage(const dl_phdr_info& loaded)
    : base_(loaded.dlpi_addr), segments_(loaded.dlpi_phdr, loaded.dlpi_phnum) {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == PT_DYNAMIC) {
      dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment.p_vaddr);
    }
  }
  symbols_ = dynamic_table<ElfW(Sym)>(DT_SYMTAB);
  strings_ = dynamic_table<char>(DT_STRTAB);
  gnu_hash_ = dynamic_table<ElfW(Word)>(DT_GNU_HASH);
  old_hash_ = dynamic_table<ElfW(Word)>(DT_HASH);
  data_relocations_ = {dynamic_table<ElfW(Rela)>(DT_RELA),
                       dynamic_value(DT_RELASZ) / sizeof(ElfW(Rela))};
  call_relocations_ = {dynamic_table<ElfW(Rela)>(DT_JMPREL),
                       dynamic_value(DT_PLTRELSZ) / sizeof(ElfW(Rela))};
}

const ElfW(Phdr) * ElfImage::segment_at(const void* address, ElfW(Word) type) const {
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type == type &&
        reinterpret_cast<ElfW(Addr)>(address) - (base_ + segment.p_vaddr) < segment.p_memsz) {
      return &segment;
    }
  }
  return nullptr;
}

bool ElfImage::contains(const void* address) const {
  return segment_at(address, PT_LOAD) != nullptr;
}

void* ElfImage::function(const char* name) const {
  const auto address_if_it = [&](std::size_t index) -> void* {
    const ElfW(Sym)& symbol = symbols_[index];
    const bool is_it = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                       std::strcmp(name_of(index), name) == 0;
    return is_it ? reinterpret_cast<void*>(base_ + symbol.st_value) : nullptr;
  };
  void* found = nullptr;
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    // The table is four counts, a Bloom filter, the buckets, and the chains. The lowest bit of a
    // chain's entry marks its end.
    const std::span buckets(
        gnu_hash_ + 4 + (gnu_hash_[2] * sizeof(ElfW(Addr)) / sizeof(ElfW(Word))), gnu_hash_[0]);
    const ElfW(Word)* chains = buckets.data() + buckets.size();
    std::uint32_t hash = 5381;
    for (const char character : std::string_view(name)) {
      hash = (hash * 33) + static_cast<unsigned char>(character);
    }
    for (std::size_t index = buckets[hash % buckets.size()]; index != 0 && found == nullptr;) {
      found = address_if_it(index);
      index = (chains[index - gnu_hash_[1]] & 1) != 0 ? 0 : index + 1;
    }
  } else if (old_hash_ != nullptr) {
    for (std::size_t index = 1; index < old_hash_[1] && found == nullptr; ++index) {
      found = address_if_it(index);
    }
  }
  return found;
}

bool ElfImage::needs(const ElfImage& library) const {
  const char* soname = library.strings_ + library.dynamic_value(DT_SONAME);
  for (const ElfW(Dyn)* entry = dynamic_; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && std::strcmp(strings_ + entry->d_un.d_val, soname) == 0) {
      return true;
    }
  }
  return false;
}

bool ElfImage::mentions(std::string_view text) const {
  for (const ElfW(Phdr) & segment : segments_) {
    const std::string_view bytes(reinterpret_cast<const char*>(base_ + segment.p_vaddr),
                                 segment.p_filesz);
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
        bytes.find(text) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

std::size_t ElfImage::symbols_up_to_last_import() const {
  // Word 1 of the old table counts all symbols. That of the new table counts those that it leaves
  // out, which are the imports, unless the table is empty.
  if (gnu_hash_ != nullptr && gnu_hash_[1] > 1) {
    return gnu_hash_[1];
  }
  return old_hash_ != nullptr ? old_hash_[1] : 0;
}

bool ElfImage::is_call_slot(void** slot) const {
  return std::ranges::count(call_relocations_, reinterpret_cast<ElfW(Addr)>(slot) - base_,
                            &ElfW(Rela)::r_offset) != 0;
}

void ElfImage::overwrite(void** slot, void* value) const {
  const auto page_bytes = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
  const ElfW(Addr) page = reinterpret_cast<ElfW(Addr)>(slot) / page_bytes * page_bytes;
  // Only the whole pages of this segment are made read-only.
  const ElfW(Phdr)* sealed = segment_at(slot, PT_GNU_RELRO);
  const bool is_sealed =
      sealed != nullptr && page + page_bytes <= base_ + sealed->p_vaddr + sealed->p_memsz;
  if ((segment_at(slot, PT_LOAD)->p_flags & PF_W) == 0 ||
      (is_sealed &&
       mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ | PROT_WRITE) != 0)) {
    return;
  }
  std::atomic_ref(*slot).store(value);
  if (is_sealed) {
    mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ);
  }
}

}  // namespace kernlap::backends
