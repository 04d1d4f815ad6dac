#include "collect/host/file_symbolizer.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <optional>

#include "collect/host/debug_info.hpp"
#include "collect/host/function_names.hpp"
#include "model/library_frames.hpp"

namespace kernlap::collect {
namespace {

std::string build_id_text(const ElfFile& file) {
  std::string text;
  for (const std::byte byte : file.image().build_id()) {
    text += fmt::format("{:02x}", std::to_integer<int>(byte));
  }
  return text;
}

/// Looks where debuggers do, for the file into which the debug information was moved.
std::unique_ptr<ElfFile> open_separate_debug_file(const ElfFile& file, const std::string& path) {
  const std::string id = build_id_text(file);
  if (id.empty()) {
    return nullptr;
  }
  std::vector<std::string> candidates{
      fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))};
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.handle(), &checksum)) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    candidates.insert(candidates.end(),
                      {folder + link, folder + ".debug/" + link, "/usr/lib/debug" + folder + link});
  }
  for (const std::string& candidate : candidates) {
    if (auto separate = ElfFile::open(candidate); separate && build_id_text(*separate) == id) {
      return separate;
    }
  }
  return nullptr;
}

}  // namespace

/// What is known of one file.
class FileSymbolizer::Module {
 public:
  /// The lines of a library are of no use to its user, and may take long to read.
  Module(const base::ModuleFile& module, bool wants_lines) : file_(ElfFile::open(module)) {
    if (file_ && wants_lines && debug_info_.emplace(*file_).is_empty()) {
      if (auto separate = open_separate_debug_file(*file_, module.path)) {
        debug_info_.emplace(*separate);
        file_ = std::move(separate);
      }
    }
    if (file_) {
      functions_ = file_->symbols(ElfFile::Symbols::functions);
    }
    std::ranges::sort(functions_, {}, &ElfFile::Symbol::address);
  }

  std::vector<SourcePlace> places_at(std::uint64_t address) {
    if (!file_ || !file_->is_unchanged()) {
      return std::vector<SourcePlace>(1);
    }
    const std::string name = name_by_symbol(address);
    std::vector<SourcePlace> places;
    if (debug_info_) {
      places = debug_info_->places_at(address, name);
    }
    if (places.empty()) {
      places.push_back({name});
    }
    return places;
  }

 private:
  /// A stripped file keeps only some symbols, so the nearest one counts only if it reaches the
  /// address. Of several names for one function, such as "__read" and "read", the shortest wins.
  [[nodiscard]] std::string name_by_symbol(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(functions_, address, {}, &ElfFile::Symbol::address);
    const char* best = nullptr;
    for (auto symbol = std::make_reverse_iterator(after);
         symbol != functions_.rend() && symbol->address == std::prev(after)->address; ++symbol) {
      if (address - symbol->address < symbol->bytes &&
          (best == nullptr || std::strlen(symbol->name) < std::strlen(best))) {
        best = symbol->name;
      }
    }
    return best != nullptr ? function_name(best) : "";
  }

  std::unique_ptr<ElfFile> file_;
  std::optional<DebugInfo> debug_info_;
  std::vector<ElfFile::Symbol> functions_;
};

FileSymbolizer::FileSymbolizer(std::atomic<std::uint32_t>& heartbeat) : heartbeat_(heartbeat) {}

FileSymbolizer::~FileSymbolizer() = default;

std::vector<SourcePlace> FileSymbolizer::places_at(const base::ModuleFile& module,
                                                   std::uint64_t address) {
  const auto search = [&] {
    std::unique_ptr<Module>& known = modules_[module];
    if (!known) {
      known = std::make_unique<Module>(module, !model::is_library_frame("", "", module.path));
    }
    return known->places_at(address);
  };
  ++heartbeat_;
  constexpr std::uint64_t always_quick_bytes = 4 << 20;
  if (module.bytes < always_quick_bytes) {
    return search();
  }
  std::future<std::vector<SourcePlace>> places = std::async(search);
  while (places.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    ++heartbeat_;
  }
  return places.get();
}

}  // namespace kernlap::collect
