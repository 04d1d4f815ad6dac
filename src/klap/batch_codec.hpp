// Encodes and decodes a batch of events, as the message Batch of klap.proto.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "klap/column.hpp"
#include "klap/omissions.hpp"
#include "model/event.hpp"
#include "model/extent.hpp"

namespace kernlap::klap {

/// It keeps its buffers from one batch to the next.
class BatchCodec {
 public:
  /// The result is valid until the next call.
  const ColumnWriter& encode(const model::Batch& batch);
  /// Of the batch that was last encoded. Finding it on the way saves a second pass over the events.
  [[nodiscard]] const model::Extent& extent() const { return extent_; }

  /// Throws Malformed unless the events keep the promises of event.hpp. The ids in sites are not
  /// checked, and sites and dependencies may be of kinds that this release does not know.
  void decode(std::string_view bytes, model::Batch& batch, Omissions& omissions);
  /// Likewise, for the untagged columns of format 1.
  void decode_format_1(std::string_view bytes, model::Batch& batch);

 private:
  ColumnWriter writer_;
  std::vector<std::uint64_t> cells_;
  model::Extent extent_;
};

}  // namespace kernlap::klap
