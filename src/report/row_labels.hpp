// Labels the rows of a table so that no two of them look alike.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary.hpp"

namespace kernlap::report {

/// A short name for each row, with what tells it from the rows of the same name.
std::vector<std::string> row_labels(const std::vector<analyze::Row>& rows, std::size_t width);

/// The same, where the names alone may take `name_width` columns. Without one, they stay whole.
std::vector<std::string> row_labels_within(const std::vector<analyze::Row>& rows,
                                           std::optional<std::size_t> name_width);

}  // namespace kernlap::report
