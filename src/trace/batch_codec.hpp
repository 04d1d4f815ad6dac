// A Batch as delta-coded columns. docs/trace-format.md has the layout.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/column.hpp"
#include "trace/event.hpp"

namespace kernlap::trace {

class BatchCodec {
 public:
  /// The result is valid until the next call.
  const ColumnWriter& encode(const Batch& batch);

  /// Throws Malformed unless the events keep every promise of event.hpp. The ids in sites are not
  /// checked.
  void decode(std::string_view bytes, Batch& batch);

 private:
  ColumnWriter writer_;
  std::vector<std::uint64_t> cells_;
};

}  // namespace kernlap::trace
