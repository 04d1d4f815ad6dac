// Tells whether a host sample was taken in a call of a device's API, or in the program's own work.
// One line may hold both, as in `upload(decode(file))`, so what the line has called decides.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "model/catalog.hpp"

namespace kernlap::analyze {

class ApiLines {
 public:
  /// The stacks of the sites of `events` tell from which lines the API is called, and through what.
  ApiLines(const model::Catalog& catalog, const model::Batch& events);

  /// A wrapper also makes calls that are not recorded, so all of its time counts.
  [[nodiscard]] bool is_in_api_call(model::Id stack) const;
  /// Whether the stack passes through a device's API, the dynamic loader or Python's import.
  [[nodiscard]] bool is_in_driver_or_loader(model::Id stack) const;

 private:
  /// A function, its file and a line. Where the line is unknown, the frame stands in for it.
  using LineKey = std::tuple<model::Id, model::Id, std::uint32_t, model::Id>;

  /// The code between a call site and the innermost frame.
  struct Callees {
    /// Of each stack, the Python function that the site has called; 0 where it has called none.
    std::set<model::Id> python;
    /// Each as its module, and as its function too where it lies in the site's own module.
    std::set<std::pair<model::Id, model::Id>> native;
    bool has_api_or_unknown_frame = false;
  };

  [[nodiscard]] LineKey line_of(model::Id stack) const;
  void add_callees(model::Id stack, Callees& callees) const;

  const model::Catalog& catalog_;
  std::map<LineKey, Callees> lines_;
};

}  // namespace kernlap::analyze
