#include "base/stacks/module_image.hpp"

#include <algorithm>
#include <cstring>

#include "base/file.hpp"

namespace kernlap::base {
namespace {

/// As much of the part as there is.
Bytes part_of(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() ? bytes.subspan(offset, std::min(size, bytes.size() - offset))
                                : Bytes();
}

template <class Header>
bool copy_header(Bytes bytes, std::uint64_t offset, Header& header) {
  const Bytes part = part_of(bytes, offset, sizeof header);
  if (part.size() == sizeof header) {
    std::memcpy(&header, part.data(), sizeof header);
  }
  return part.size() == sizeof header;
}

}  // namespace

ModuleImage ModuleImage::of_file(Bytes file) {
  ModuleImage image;
  Elf64_Ehdr elf{};
  if (!copy_header(file, 0, elf) || std::memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
      elf.e_ident[EI_CLASS] != ELFCLASS64) {
    return image;
  }
  for (std::size_t index = 0; index < elf.e_phnum; ++index) {
    if (Elf64_Phdr header{}; copy_header(file, elf.e_phoff + (index * sizeof header), header)) {
      image.add(header, part_of(file, header.p_offset, header.p_filesz));
    }
  }
  return image;
}

ModuleImage ModuleImage::of_loaded(std::span<const Elf64_Phdr> headers, std::uint64_t bias) {
  ModuleImage image;
  for (const Elf64_Phdr& header : headers) {
    image.add(header, {reinterpret_cast<const std::byte*>(bias + header.p_vaddr),
                       (header.p_flags & PF_R) != 0 ? header.p_filesz : 0});
  }
  return image;
}

void ModuleImage::add(const Elf64_Phdr& header, Bytes bytes) {
  if (header.p_type == PT_LOAD) {
    first_address_ = segments_.empty() ? header.p_vaddr : first_address_;
    end_address_ = header.p_vaddr + header.p_memsz;
    segments_.push_back({header, bytes});
  } else if (header.p_type == PT_GNU_EH_FRAME) {
    unwind_index_ = header.p_vaddr;
  } else if (header.p_type == PT_NOTE) {
    notes_.push_back(header);
  }
}

Bytes ModuleImage::from(std::uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address - segment.header.p_vaddr < segment.bytes.size()) {
      return segment.bytes.subspan(address - segment.header.p_vaddr);
    }
  }
  return {};
}

Bytes ModuleImage::build_id() const {
  const auto padded = [](std::uint64_t bytes) { return (bytes + 3) / 4 * 4; };
  for (const Elf64_Phdr& header : notes_) {
    const Bytes notes = part_of(from(header.p_vaddr), 0, header.p_filesz);
    Elf64_Nhdr note{};
    for (std::uint64_t offset = 0; copy_header(notes, offset, note);) {
      const std::uint64_t content = offset + sizeof note + padded(note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU") {
        return part_of(notes, content, note.n_descsz);
      }
      offset = content + padded(note.n_descsz);
    }
  }
  return {};
}

std::optional<std::uint64_t> ModuleImage::bias_of_code(std::uint64_t begin,
                                                       std::uint64_t file_offset) const {
  for (const auto& [header, bytes] : segments_) {
    const std::uint64_t first_page = header.p_offset - (header.p_offset % page_bytes());
    if ((header.p_flags & PF_X) != 0 && first_page <= file_offset &&
        file_offset < header.p_offset + header.p_filesz) {
      return begin - file_offset + header.p_offset - header.p_vaddr;
    }
  }
  return std::nullopt;
}

}  // namespace kernlap::base
