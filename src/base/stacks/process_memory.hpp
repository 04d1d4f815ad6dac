// Reads the memory of a process without stopping it, and without a fault where there is none.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace kernlap::base {

/// Each page is fetched once, until forget() is called.
class ProcessMemory {
 public:
  explicit ProcessMemory(std::int64_t pid) : pid_(pid) {}

  /// False if any of the bytes cannot be read.
  bool read(std::uint64_t address, void* out, std::size_t bytes);

  /// Zero if it cannot be read.
  template <class Value>
  Value load(std::uint64_t address) {
    Value value{};
    return read(address, &value, sizeof value) ? value : Value{};
  }

  /// Empty if it cannot be read. The result is valid until the next call.
  std::string_view view(std::uint64_t address, std::size_t bytes);

  /// Later reads see the memory as it is then.
  void forget() { pages_.clear(); }

 private:
  static constexpr std::size_t fetched_bytes = 4096;
  struct Page {
    std::array<std::byte, fetched_bytes> bytes;
    bool is_readable;
  };

  std::int64_t pid_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::string viewed_;
};

}  // namespace kernlap::base
