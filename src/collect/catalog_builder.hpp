// Builds the catalog of a run from the definitions of all its processes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/catalog.hpp"

namespace kernlap::collect {

/// Grows a catalog, so that what several processes define alike stands in it once.
class CatalogBuilder {
 public:
  explicit CatalogBuilder(model::Run run) { catalog.runs.add(std::move(run)); }

  /// These two give up, with no name or the parent, before the catalog outgrows the limits of a
  /// trace.
  model::Id name(std::string_view text);
  model::Id zone(model::Id parent, model::Id name);

  /// Whether they have had to.
  [[nodiscard]] bool is_full() const;

  /// Frames and stacks have a smaller budget of their own. Once it is spent, a new frame is 0, and
  /// so is a new stack: its caller's would name the wrong line.
  model::Id frame(const model::Frame& frame);
  model::Id stack(model::Id caller, model::Id frame);
  [[nodiscard]] bool is_full_of_stacks() const;

  /// Back ends of one name are one entry. Returns 0 once a BackendId can tell no more apart.
  model::BackendId backend(const model::Backend& backend);
  model::Id device(const model::Device& device);
  model::Id program(const model::Program& program);

  model::Catalog catalog;

 private:
  std::unordered_map<std::string, model::Id> names_;
  std::unordered_map<std::uint64_t, model::Id> zones_;
  std::map<std::pair<std::uint64_t, std::string>, model::Id> programs_;
  std::map<std::array<std::uint64_t, 5>, model::Id> frames_;
  std::unordered_map<std::uint64_t, model::Id> stacks_;
  std::size_t bytes_ = 0;
};

/// This machine, now, as the start of a run.
model::Run describe_run(std::vector<std::string> command);

}  // namespace kernlap::collect
