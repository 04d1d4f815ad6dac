#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "trace/catalog.hpp"

namespace kernlap::collect {

/// Grows a catalog, so that what several processes define alike stands in it once.
class CatalogBuilder {
 public:
  explicit CatalogBuilder(trace::Run run) { catalog.runs.add(std::move(run)); }

  /// These two give up, with no name or the parent, before the catalog outgrows the format.
  trace::Id name(std::string_view text);
  trace::Id zone(trace::Id parent, trace::Id name);

  /// Whether they have had to.
  [[nodiscard]] bool is_full() const;

  trace::Id device(const trace::Device& device);
  trace::Id program(const trace::Program& program);

  trace::Catalog catalog;

 private:
  std::unordered_map<std::string, trace::Id> names_;
  std::unordered_map<std::uint64_t, trace::Id> zones_;
  std::map<std::pair<std::uint64_t, std::string>, trace::Id> programs_;
  std::size_t bytes_ = 0;
};

/// This machine, now, as the start of a run.
trace::Run describe_run(std::vector<std::string> command);

}  // namespace kernlap::collect
