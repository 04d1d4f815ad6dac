// Puts the stacks of all processes into the catalog, with their frames named.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "collect/catalog_builder.hpp"
#include "collect/host_samples.hpp"
#include "collect/symbolizer.hpp"

namespace kernlap::collect {

/// A stack is built from its outermost frame inwards: each function takes the stack of the caller,
/// which is 0 at first, and returns the stack with one more frame.
class StackTable {
 public:
  explicit StackTable(CatalogBuilder& catalog) : catalog_(catalog) {}

  /// It also adds the functions that were inlined at the address. A frame without a line gets
  /// `shown_address` as its offset.
  model::Id with_native_frame(model::Id caller, const base::ModuleFile& module,
                              std::uint64_t address, std::uint64_t shown_address);
  model::Id with_python_frame(model::Id caller, const SourcePlace& place);
  /// For code that was made at run time.
  model::Id with_unknown_frame(model::Id caller);

  model::Id of_sample(const SampledStack& frames);

  /// Without one, a native frame has only its module and its offset.
  Symbolizer* symbolizer = nullptr;

 private:
  std::vector<model::Id> name_frames(const base::ModuleFile& module, std::uint64_t address,
                                     std::uint64_t shown_address);
  model::Id name_if_any(const std::string& text) { return text.empty() ? 0 : catalog_.name(text); }

  CatalogBuilder& catalog_;
  std::map<base::ModuleFile, std::unordered_map<std::uint64_t, std::vector<model::Id>>>
      native_frames_;
  std::map<SourcePlace, model::Id> python_frames_;
};

}  // namespace kernlap::collect
