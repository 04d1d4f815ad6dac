// What the sampler knows of a process from outside: its memory, its modules and its interpreter.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/stacks/memory_map.hpp"
#include "base/stacks/process_memory.hpp"
#include "base/stacks/python_code.hpp"
#include "base/stacks/unwind_table.hpp"
#include "collect/host/elf_file.hpp"
#include "collect/host_samples.hpp"

namespace kernlap::collect {

/// The addresses of what an interpreter exports, as its file counts them.
struct PythonExports {
  std::uint64_t runtime = 0;
  std::uint64_t code_type = 0;
  std::uint64_t version = 0;  ///< 0 before 3.11
};

/// A file of code, which processes may share.
class SampledModule {
 public:
  explicit SampledModule(const base::ModuleFile& module);

  const base::UnwindEntry& unwind_entry(std::uint64_t address);

  base::ModuleFile file;
  std::unique_ptr<ElfFile> elf;  ///< null if the file is gone
  bool is_c_library = false;
  std::optional<PythonExports> python;

 private:
  std::unordered_map<std::uint64_t, base::UnwindEntry> unwind_entries_;
};

/// All that samples point to. It only grows.
struct SampledCode {
  std::map<base::ModuleFile, SampledModule> modules;
  std::unordered_map<std::uint64_t, SourcePlace> python_places;  ///< by their fingerprints
};

class SampledProcess {
 public:
  SampledProcess(std::int64_t pid, SampledCode& code) : memory(pid), pid_(pid), code_(code) {}

  /// Starts a new look at the process: nothing that was read of it before is trusted any more.
  void look_again(std::int64_t now_ns);

  /// A module as it is loaded here.
  struct Code {
    SampledModule* module = nullptr;
    std::uint64_t bias = 0;
    [[nodiscard]] bool is_readable() const { return module != nullptr && module->elf; }
  };
  /// For an address that the thread has run. It has no module if it lies in no file.
  Code code_at(std::uint64_t address);
  /// For a word that may be anything, and so is no reason to read the process's map again.
  Code known_code_at(std::uint64_t address);

  /// Whether any of the paths that the process has mapped starts with this one.
  [[nodiscard]] bool maps_files_in(const std::string& folder) const;

  /// Empty unless the thread runs Python code of a known version.
  SampledStack python_stack(std::int64_t tid);

  base::ProcessMemory memory;

 private:
  struct LoadedRange {
    std::optional<Code> code;
    std::uint64_t verified_in_look = 0;
  };

  void read_map();
  Code load(const base::MappedRange& range);
  bool is_still_loaded(const Code& code);
  void find_python();
  std::uint64_t find_python_thread(std::int64_t tid);

  std::int64_t pid_;
  SampledCode& code_;
  std::int64_t now_ns_ = 0;
  std::uint64_t look_ = 0;
  std::vector<base::MappedRange> map_;
  std::vector<LoadedRange> loaded_;  ///< one for each entry of the map
  std::int64_t map_read_ns_ = 0;
  std::int64_t map_pause_ns_ = 0;
  bool map_is_outdated_ = true;

  std::uint64_t interpreter_address_ = 0;  ///< anywhere in its code
  const base::PythonLayout* python_layout_ = nullptr;
};

}  // namespace kernlap::collect
