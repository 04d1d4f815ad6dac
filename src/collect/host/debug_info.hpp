// Finds the source line and the inlined functions at an address, through libdw.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <vector>

#include "collect/host/elf_file.hpp"
#include "collect/symbolizer.hpp"

namespace kernlap::collect {

/// Only the units that hold an address are ever read, so a large program costs little more than a
/// small one. The file must outlive this object.
class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo() { dwarf_end(dwarf_); }

  [[nodiscard]] bool is_empty() const { return units_.empty(); }

  /// As Symbolizer::places_at(), but empty if no unit holds the address. `symbol_name` is the
  /// function's name by the table of symbols, which is often fuller than the one here.
  std::vector<SourcePlace> places_at(std::uint64_t address, const std::string& symbol_name);

 private:
  /// A stretch of code, and the unit or function that it belongs to.
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
    Dwarf_Die entry;
  };
  /// In the order of their beginnings.
  using Ranges = std::vector<Range>;

  static void add_ranges(Dwarf_Die entry, Ranges& ranges);
  static void add_functions(Dwarf_Die parent, int depth, Ranges& ranges);
  static const Range* find(const Ranges& ranges, std::uint64_t address);
  const Ranges& functions_of(Dwarf_Die unit);

  Dwarf* dwarf_;
  Ranges units_;
  std::map<const void*, Ranges> functions_by_unit_;
};

}  // namespace kernlap::collect
