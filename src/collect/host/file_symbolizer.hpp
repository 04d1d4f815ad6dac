// Names addresses from the files of a program: by their debug information, or else their symbols.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>

#include "collect/symbolizer.hpp"

namespace kernlap::collect {

class FileSymbolizer final : public Symbolizer {
 public:
  /// `heartbeat` is changed during a long search, so that programs wait for the collector and do
  /// not take it for one that has stopped.
  explicit FileSymbolizer(std::atomic<std::uint32_t>& heartbeat);
  FileSymbolizer(const FileSymbolizer&) = delete;
  FileSymbolizer& operator=(const FileSymbolizer&) = delete;
  ~FileSymbolizer() override;

  std::vector<SourcePlace> places_at(const base::ModuleFile& module,
                                     std::uint64_t address) override;

 private:
  class Module;

  std::atomic<std::uint32_t>& heartbeat_;
  std::map<base::ModuleFile, std::unique_ptr<Module>> modules_;
};

}  // namespace kernlap::collect
