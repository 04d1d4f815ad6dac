#include "base/stacks/process_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace kernlap::base {

bool ProcessMemory::read(std::uint64_t address, void* out, std::size_t bytes) {
  auto* place = static_cast<std::byte*>(out);
  while (bytes != 0) {
    const std::uint64_t offset = address % fetched_bytes;
    const auto [entry, is_new] = pages_.try_emplace(address - offset);
    Page& page = entry->second;
    if (is_new) {
      const iovec here{page.bytes.data(), fetched_bytes};
      const iovec there{reinterpret_cast<void*>(entry->first), fetched_bytes};
      page.is_readable = process_vm_readv(static_cast<pid_t>(pid_), &here, 1, &there, 1, 0) > 0;
    }
    if (!page.is_readable) {
      return false;
    }
    const std::size_t part = std::min(bytes, fetched_bytes - offset);
    std::memcpy(place, &page.bytes[offset], part);
    place += part;
    address += part;
    bytes -= part;
  }
  return true;
}

std::string_view ProcessMemory::view(std::uint64_t address, std::size_t bytes) {
  viewed_.resize(bytes);
  return read(address, viewed_.data(), bytes) ? std::string_view(viewed_) : std::string_view();
}

}  // namespace kernlap::base
