// A program, a shared library or a file of debug information, opened with libelf.
#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/stacks/module_file.hpp"
#include "base/stacks/module_image.hpp"
#include "collect/host/descriptor.hpp"

namespace kernlap::collect {

class ElfFile {
 public:
  /// Null if there is no ELF file at the path.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  /// Also null if the file is not the one that the program loaded.
  static std::unique_ptr<ElfFile> open(const base::ModuleFile& module);

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile() { elf_end(elf_); }

  /// The file is mapped, so nothing may be read of it once it has been written to.
  [[nodiscard]] bool is_unchanged() const;

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] const base::ModuleImage& image() const { return image_; }

  struct Symbol {
    std::uint64_t address;
    std::uint64_t bytes;
    const char* name;  ///< it lives as long as this file
  };
  enum class Symbols { functions, exports };
  /// Only those that the file itself defines.
  [[nodiscard]] std::vector<Symbol> symbols(Symbols which) const;

 private:
  ElfFile() = default;
  static std::unique_ptr<ElfFile> open_vdso();
  bool adopt(Elf* elf);

  Descriptor descriptor_;
  std::vector<char> copy_;  ///< of the vDSO, which has no file
  base::ModuleFile version_;
  Elf* elf_ = nullptr;
  base::ModuleImage image_;
};

}  // namespace kernlap::collect
