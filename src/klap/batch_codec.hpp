// A Batch as delta-coded columns. docs/trace-format.md has the layout.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "klap/column.hpp"
#include "model/event.hpp"

namespace kernlap::klap {

class BatchCodec {
 public:
  /// The result is valid until the next call.
  const ColumnWriter& encode(const model::Batch& batch);

  /// Throws Malformed unless the events keep every promise of event.hpp. The ids in sites are not
  /// checked.
  void decode(std::string_view bytes, model::Batch& batch);

 private:
  ColumnWriter writer_;
  std::vector<std::uint64_t> cells_;
};

}  // namespace kernlap::klap
