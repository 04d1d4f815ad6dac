#include "collect/host/sampled_process.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "base/clock.hpp"
#include "base/stacks/python_frames.hpp"
#include "record/definitions.hpp"

namespace kernlap::collect {
namespace {

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::optional<PythonExports> find_python_exports(const ElfFile& file) {
  PythonExports exports;
  for (const ElfFile::Symbol& symbol : file.symbols(ElfFile::Symbols::exports)) {
    const std::string_view name = symbol.name;
    if (name == base::python_free_threading_symbol) {
      return std::nullopt;
    }
    exports.runtime = name == "_PyRuntime" ? symbol.address : exports.runtime;
    exports.code_type = name == "PyCode_Type" ? symbol.address : exports.code_type;
    exports.version = name == "Py_Version" ? symbol.address : exports.version;
  }
  return exports.runtime != 0 && exports.code_type != 0 ? std::optional(exports) : std::nullopt;
}

/// Before 3.11, only the name of its file tells an interpreter's version.
int minor_version_by_name(const std::string& path) {
  constexpr std::string_view stem = "python3.";
  const std::size_t at = path.find(stem, path.rfind('/') + 1);
  return at != std::string::npos ? std::atoi(&path[at + stem.size()]) : 0;
}

}  // namespace

SampledModule::SampledModule(const base::ModuleFile& module)
    : file(module), elf(ElfFile::open(module)) {
  const std::string_view name = file_name_of(file.path);
  is_c_library =
      name.starts_with("libc.so") || name.starts_with("libc-") || name.starts_with("libpthread");
  if (elf && (name.starts_with("libpython") || !name.starts_with("lib"))) {
    python = find_python_exports(*elf);
  }
}

const base::UnwindEntry& SampledModule::unwind_entry(std::uint64_t address) {
  constexpr std::size_t most_entries = 1 << 16;
  if (unwind_entries_.size() > most_entries) {
    unwind_entries_.clear();
  }
  const auto [entry, is_new] = unwind_entries_.try_emplace(address);
  if (is_new && elf) {
    entry->second = base::find_unwind_entry(elf->image(), address);
  }
  return entry->second;
}

void SampledProcess::look_again(std::int64_t now_ns) {
  now_ns_ = now_ns;
  ++look_;
  memory.forget();
}

void SampledProcess::read_map() {
  if (now_ns_ - map_read_ns_ < map_pause_ns_ || map_read_ns_ == now_ns_) {
    return;
  }
  // Reading holds up the process's own changes to its map, so a long map is read seldom.
  constexpr std::int64_t pause_for_each_range_ns = 20'000;
  map_ = base::read_memory_map(std::to_string(pid_));
  loaded_.assign(map_.size(), {});
  map_read_ns_ = now_ns_;
  map_pause_ns_ = pause_for_each_range_ns * static_cast<std::int64_t>(map_.size());
  map_is_outdated_ = false;
}

SampledProcess::Code SampledProcess::load(const base::MappedRange& range) {
  if (!range.path.starts_with('/') && range.path != "[vdso]") {
    return {};
  }
  const base::ModuleFile file = base::file_of(range);
  SampledModule& module = code_.modules.try_emplace(file, file).first->second;
  if (!module.elf) {
    return {&module, range.begin - range.file_offset};
  }
  const std::optional<std::uint64_t> bias =
      module.elf->image().bias_of_code(range.begin, range.file_offset);
  return bias ? Code{&module, *bias} : Code{};
}

/// Another library may have taken the place. The start of a file holds its layout and build id.
bool SampledProcess::is_still_loaded(const Code& code) {
  if (!code.is_readable()) {
    return true;
  }
  const base::ModuleImage& image = code.module->elf->image();
  const base::Bytes start = image.from(image.first_address());
  const std::size_t bytes = std::min<std::size_t>(start.size(), 1024);
  const std::string_view loaded = memory.view(code.bias + image.first_address(), bytes);
  return code.module->elf->is_unchanged() && !loaded.empty() &&
         std::memcmp(loaded.data(), start.data(), bytes) == 0;
}

SampledProcess::Code SampledProcess::known_code_at(std::uint64_t address) {
  const base::MappedRange* range = base::range_at(map_, address);
  if (range == nullptr || !range->is_executable) {
    return {};
  }
  LoadedRange& loaded = loaded_[range - map_.data()];
  if (!loaded.code) {
    loaded.code = load(*range);
  }
  if (loaded.verified_in_look != look_ && !is_still_loaded(*loaded.code)) {
    map_is_outdated_ = true;
    return {};
  }
  loaded.verified_in_look = look_;
  if (loaded.code->module != nullptr && loaded.code->module->python) {
    interpreter_address_ = address;
  }
  return *loaded.code;
}

SampledProcess::Code SampledProcess::code_at(std::uint64_t address) {
  const Code code = known_code_at(address);
  const base::MappedRange* range = base::range_at(map_, address);
  if (code.module != nullptr || (range != nullptr && range->is_executable && !map_is_outdated_)) {
    return code;
  }
  read_map();
  return known_code_at(address);
}

bool SampledProcess::maps_files_in(const std::string& folder) const {
  return std::ranges::any_of(
      base::read_memory_map(std::to_string(pid_)),
      [&](const base::MappedRange& range) { return range.path.find(folder) != std::string::npos; });
}

/// A stack that passes through an interpreter shows it too, but a running thread may give none.
void SampledProcess::find_python() {
  constexpr std::int64_t pause_ns = 200'000'000;
  if (map_.empty() || now_ns_ - map_read_ns_ > std::max(pause_ns, 20 * map_pause_ns_)) {
    read_map();
  }
  if (map_read_ns_ != now_ns_) {
    return;
  }
  for (const base::MappedRange& range : map_) {
    const std::string_view name = file_name_of(range.path);
    if (name.starts_with("python") || name.starts_with("libpython")) {
      known_code_at(range.begin);
    }
  }
}

std::uint64_t SampledProcess::find_python_thread(std::int64_t tid) {
  // Where glibc keeps the system's id inside what a pthread_t points to.
#if defined(__aarch64__)
  constexpr std::uint64_t tid_in_pthread = 0xd0;
#else
  constexpr std::uint64_t tid_in_pthread = 0x2d0;
#endif
  constexpr int most_threads = 1024;
  const base::PythonLayout& layout = *python_layout_;
  const Code code = known_code_at(interpreter_address_);
  const auto interpreter = memory.load<std::uint64_t>(code.bias + code.module->python->runtime +
                                                      layout.runtime_main_interpreter);
  auto thread = memory.load<std::uint64_t>(interpreter + layout.interpreter_first_thread);
  for (int count = 0; thread != 0 && count < most_threads; ++count) {
    const auto id = memory.load<std::int64_t>(thread + layout.thread_id);
    if ((layout.minor_version >= 11 ? id : memory.load<std::int32_t>(id + tid_in_pthread)) == tid) {
      return thread;
    }
    thread = memory.load<std::uint64_t>(thread + base::PythonLayout::thread_next);
  }
  return 0;
}

SampledStack SampledProcess::python_stack(std::int64_t tid) {
  if (interpreter_address_ == 0) {
    find_python();
  }
  const Code code = known_code_at(interpreter_address_);
  if (code.module == nullptr || !code.module->python) {
    interpreter_address_ = 0;
    return {};
  }
  const PythonExports& exports = *code.module->python;
  // Py_Version holds the minor version in its third byte.
  python_layout_ = base::python_layout(
      exports.version != 0 ? memory.load<std::uint8_t>(code.bias + exports.version + 2)
                           : minor_version_by_name(code.module->file.path));
  const std::uint64_t thread = python_layout_ != nullptr ? find_python_thread(tid) : 0;
  if (thread == 0) {
    return {};
  }
  base::PythonFrames reader(*python_layout_, code.bias + exports.code_type, memory);
  std::array<base::PythonPosition, record::max_frames_of_a_language> positions;
  SampledStack stack;
  for (const base::PythonPosition& position : reader.positions(thread, positions)) {
    const auto [entry, is_new] = code_.python_places.try_emplace(reader.fingerprint(position));
    if (is_new) {
      base::PythonPlace place = reader.place(position);
      entry->second = {std::move(place.function), std::move(place.file), place.line};
    }
    stack.push_back({.python = &entry->second});
  }
  return stack;
}

}  // namespace kernlap::collect
