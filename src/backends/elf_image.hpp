// Reads the symbol tables of the program and its libraries, as they lie in memory. Unlike dlopen
// and dlsym, it runs no initialiser and leaves no error behind.
#pragma once

#include <link.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace kernlap::backends {

class ElfImage {
 public:
  ElfImage() = default;
  explicit ElfImage(const dl_phdr_info& loaded);

  /// False for an image that was not found.
  explicit operator bool() const { return symbols_ != nullptr; }
  bool operator==(const ElfImage& other) const { return symbols_ == other.symbols_; }

  [[nodiscard]] bool contains(const void* address) const;
  /// The function of that name which the image defines and exports, or null.
  [[nodiscard]] void* function(const char* name) const;
  /// Whether the image names `library` as one of its direct dependencies.
  [[nodiscard]] bool needs(const ElfImage& library) const;
  /// Whether the text occurs among the image's constants.
  [[nodiscard]] bool mentions(std::string_view text) const;

  /// Whether the image imports a symbol whose name `is_wanted` accepts.
  [[nodiscard]] bool imports(auto is_wanted) const {
    const std::size_t count = symbols_up_to_last_import();
    bool found = false;
    for (std::size_t index = 1; index < count && !found; ++index) {
      found = symbols_[index].st_shndx == SHN_UNDEF && is_wanted(name_of(index));
    }
    if (count == 0) {
      for_each_slot([&](const char* name, void** /*slot*/) { found = found || is_wanted(name); });
    }
    return found;
  }

  /// Calls `visit(words)` for the whole words of each segment that holds the image's variables.
  void for_each_data_segment(auto visit) const {
    constexpr std::size_t word_bytes = sizeof(void*);
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
        const std::size_t first = (base_ + segment.p_vaddr + word_bytes - 1) / word_bytes;
        const std::size_t end = (base_ + segment.p_vaddr + segment.p_memsz) / word_bytes;
        visit(
            std::span(reinterpret_cast<void**>(first * word_bytes), end > first ? end - first : 0));
      }
    }
  }

  /// Calls `visit(name, slot)` for each place in which the image keeps a symbol's address.
  void for_each_slot(auto visit) const {
    for (const std::span<const ElfW(Rela)> relocations : {data_relocations_, call_relocations_}) {
      for (const ElfW(Rela) & relocation : relocations) {
        if (const std::size_t symbol = ELF64_R_SYM(relocation.r_info); symbol != 0) {
          visit(name_of(symbol), reinterpret_cast<void**>(base_ + relocation.r_offset));
        }
      }
    }
  }
  /// Whether a slot serves calls only. Such a slot may be bound as late as the first call.
  [[nodiscard]] bool is_call_slot(void** slot) const;
  /// Writes a slot, even one that the dynamic linker has made read-only.
  void overwrite(void** slot, void* value) const;

 private:
  [[nodiscard]] const char* name_of(std::size_t symbol) const {
    return strings_ + symbols_[symbol].st_name;
  }
  /// 0 if the image does not tell.
  [[nodiscard]] std::size_t symbols_up_to_last_import() const;
  /// The value of the first entry with this tag in the dynamic section, or 0.
  [[nodiscard]] ElfW(Addr) dynamic_value(ElfW(Sxword) tag) const;
  template <class Table>
  [[nodiscard]] const Table* dynamic_table(ElfW(Sxword) tag) const;
  [[nodiscard]] const ElfW(Phdr) * segment_at(const void* address, ElfW(Word) type) const;

  ElfW(Addr) base_ = 0;
  std::span<const ElfW(Phdr)> segments_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const ElfW(Word) * gnu_hash_ = nullptr;
  const ElfW(Word) * old_hash_ = nullptr;
  std::span<const ElfW(Rela)> data_relocations_;
  std::span<const ElfW(Rela)> call_relocations_;
};

/// The first image, in the order of loading, for which `fits(image, position)` is true. Meanwhile
/// no image is added or removed, and other threads wait here. Calls may nest. The images before
/// `first_position` are skipped.
template <class Fits>
ElfImage find_image(Fits fits, std::size_t first_position = 0) {
  struct Search {
    Fits& fits;
    std::size_t first_position;
    std::size_t position = 0;
    ElfImage found;
  } search{fits, first_position};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*bytes*/, void* data) {
        Search& state = *static_cast<Search*>(data);
        const std::size_t position = state.position++;
        if (position < state.first_position) {
          return 0;
        }
        if (const ElfImage image(*loaded); image && state.fits(image, position)) {
          state.found = image;
        }
        return state.found ? 1 : 0;
      },
      &search);
  return search.found;
}

}  // namespace kernlap::backends
