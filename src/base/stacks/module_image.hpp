// Finds the bytes of a program or a shared library by their addresses, whether the module is loaded
// in this process or is only a file.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace kernlap::base {

using Bytes = std::span<const std::byte>;

/// Addresses are those of the file. A process adds the module's bias to each. The image does not
/// own the bytes.
class ModuleImage {
 public:
  /// The image is empty if the bytes are no 64-bit ELF file.
  static ModuleImage of_file(Bytes file);
  static ModuleImage of_loaded(std::span<const Elf64_Phdr> headers, std::uint64_t bias);

  /// The bytes from an address to the end of its segment. Empty if it lies in none.
  [[nodiscard]] Bytes from(std::uint64_t address) const;

  [[nodiscard]] std::uint64_t first_address() const { return first_address_; }
  [[nodiscard]] std::uint64_t end_address() const { return end_address_; }
  /// Where the sorted index of the unwind table is; 0 if there is none.
  [[nodiscard]] std::uint64_t unwind_index() const { return unwind_index_; }
  /// The linker's hash of the module; empty if there is none.
  [[nodiscard]] Bytes build_id() const;

  /// The bias of a process that has mapped the file's code from `file_offset` on at `begin`.
  [[nodiscard]] std::optional<std::uint64_t> bias_of_code(std::uint64_t begin,
                                                          std::uint64_t file_offset) const;

 private:
  struct Segment {
    Elf64_Phdr header;
    Bytes bytes;
  };

  void add(const Elf64_Phdr& header, Bytes bytes);

  std::vector<Segment> segments_;
  std::vector<Elf64_Phdr> notes_;
  std::uint64_t first_address_ = 0;
  std::uint64_t end_address_ = 0;
  std::uint64_t unwind_index_ = 0;
};

}  // namespace kernlap::base
