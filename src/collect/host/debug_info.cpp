#include "collect/host/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "collect/host/function_names.hpp"

namespace kernlap::collect {
namespace {

/// A damaged file may nest its entries without end.
constexpr int deepest_entry = 200;

/// It may stand in the entry that this one is an instance or a definition of.
const char* text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) == 0 ? std::optional(value)
                                                                            : std::nullopt;
}

/// `symbol_name` may be empty.
std::string name_of_function(Dwarf_Die& function, const std::string& symbol_name) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (const char* symbol = text_attribute(function, attribute)) {
      return function_name(symbol);
    }
  }
  const char* name = text_attribute(function, DW_AT_name);
  return symbol_name.empty() && name != nullptr ? name : symbol_name;
}

std::string whole_path(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) {
    return {};
  }
  const char* folder = text_attribute(unit, DW_AT_comp_dir);
  const bool has_folder = folder != nullptr && *folder == '/';
  return (std::filesystem::path(has_folder ? folder : "") / file).lexically_normal().string();
}

/// The child that holds the address: a block or an inlined call.
std::optional<Dwarf_Die> scope_inside(Dwarf_Die& parent, std::uint64_t address) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) == 1) {
      return child;
    }
  }
  return std::nullopt;
}

/// Gives the caller the place of an inlined call.
void place_call(Dwarf_Die& unit, Dwarf_Die& call, SourcePlace& caller) {
  Dwarf_Files* files = nullptr;
  const std::optional<Dwarf_Word> file = number_attribute(call, DW_AT_call_file);
  if (file && dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    caller.file = whole_path(unit, dwarf_filesrc(files, *file, nullptr, nullptr));
    caller.line = static_cast<std::uint32_t>(number_attribute(call, DW_AT_call_line).value_or(0));
  }
}

}  // namespace

/// libdw's own search needs .debug_aranges, which Clang does not write.
DebugInfo::DebugInfo(const ElfFile& file)
    : dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr)) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_ != nullptr &&
         dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    if (entry.addr != nullptr) {
      add_ranges(entry, units_);
    }
  }
  std::ranges::stable_sort(units_, {}, &Range::begin);
}

void DebugInfo::add_ranges(Dwarf_Die entry, Ranges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
    // Linkers put the code that they have discarded at 0 or 1.
    if (begin > 1 && begin < end) {
      ranges.push_back({begin, end, entry});
    }
  }
}

void DebugInfo::add_functions(Dwarf_Die parent, int depth, Ranges& ranges) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0 && depth < deepest_entry;
       status = dwarf_siblingof(&child, &child)) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_subprogram:
        add_ranges(child, ranges);
        [[fallthrough]];
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_lexical_block:
        add_functions(child, depth + 1, ranges);
        break;
      default:
        break;
    }
  }
}

const DebugInfo::Range* DebugInfo::find(const Ranges& ranges, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::begin);
  if (after == ranges.begin()) {
    return nullptr;
  }
  // Several units may claim an inline function, and the linker has kept the first one's copy.
  const auto first = std::ranges::lower_bound(ranges, std::prev(after)->begin, {}, &Range::begin);
  const auto found =
      std::find_if(first, after, [&](const Range& range) { return address < range.end; });
  return found != after ? &*found : nullptr;
}

const DebugInfo::Ranges& DebugInfo::functions_of(Dwarf_Die unit) {
  const auto [entry, is_new] = functions_by_unit_.try_emplace(unit.addr);
  if (is_new) {
    // With -gsplit-dwarf, the functions are in a file of their own.
    Dwarf_Die split{};
    dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    add_functions(split.addr != nullptr ? split : unit, 0, entry->second);
    std::ranges::stable_sort(entry->second, {}, &Range::begin);
  }
  return entry->second;
}

std::vector<SourcePlace> DebugInfo::places_at(std::uint64_t address,
                                              const std::string& symbol_name) {
  const Range* found_unit = find(units_, address);
  if (found_unit == nullptr) {
    return {};
  }
  Dwarf_Die unit = found_unit->entry;
  std::vector<SourcePlace> places{{symbol_name}};
  if (const Range* function = find(functions_of(unit), address)) {
    std::optional<Dwarf_Die> scope = function->entry;
    places.back().function = name_of_function(*scope, symbol_name);
    for (int depth = 0; depth < deepest_entry && (scope = scope_inside(*scope, address)); ++depth) {
      if (dwarf_tag(&*scope) == DW_TAG_inlined_subroutine) {
        place_call(unit, *scope, places.back());
        places.push_back({name_of_function(*scope, "")});
      }
    }
  }
  int line = 0;
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit, address); dwarf_lineno(row, &line) == 0) {
    places.back().file = whole_path(unit, dwarf_linesrc(row, nullptr, nullptr));
    places.back().line = static_cast<std::uint32_t>(line);
  }
  return places;
}

}  // namespace kernlap::collect
