#include "backends/source_language.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace kernlap::backends {

std::string choose_kernel(const BuildRequest& request, const std::vector<std::string>& names) {
  if (request.kernel.empty() && names.size() == 1) {
    return names.front();
  }
  // Some drivers list no names, and then the user's word has to do.
  if (!request.kernel.empty() &&
      (names.empty() || std::ranges::count(names, request.kernel) != 0)) {
    return request.kernel;
  }
  throw Error(fmt::format("--kernel: name one of the kernels in {}: {}", request.path,
                          names.empty() ? "it has none" : fmt::to_string(fmt::join(names, ","))));
}

void require_fitting_local_size(const WorkSize& global, const WorkSize& local,
                                std::uint64_t most_items) {
  if (items_in(local) > most_items) {
    throw LimitExceeded(
        fmt::format("the local size is too large: the device runs this kernel with at most {} "
                    "work-items in a group, not {}",
                    most_items, items_in(local)));
  }
  for (std::size_t dimension = 0; dimension < local.size(); ++dimension) {
    if (global[dimension] % local[dimension] != 0) {
      throw LimitExceeded(fmt::format("the local size {} does not divide the global size {}",
                                      work_size_text(local), work_size_text(global)));
    }
  }
}

std::uint64_t items_in(const WorkSize& size) {
  if (size.empty()) {
    return 0;
  }
  return std::accumulate(size.begin(), size.end(), std::uint64_t{1}, std::multiplies());
}

std::string work_size_text(const WorkSize& size) {
  return fmt::to_string(fmt::join(size, "x"));
}

}  // namespace kernlap::backends
