#include "klap/format_1_batch.hpp"

#include "klap/malformed.hpp"

namespace kernlap::klap {
namespace {

/// A column is the number of its planes and then the planes, or 0 and then its one value.
StoredColumn take_untagged_column(std::string_view& bytes, std::uint64_t rows) {
  if (rows == 0) {
    return {};
  }
  const std::uint64_t planes = take_varint(bytes);
  if (planes == 0) {
    return {.shared_bits = take_varint(bytes)};
  }
  if (planes > sizeof(std::uint64_t)) {
    throw Malformed("a column is wider than 64 bits");
  }
  if (rows > bytes.size() / planes) {
    throw Malformed("a batch of events ends early");
  }
  const StoredColumn column{.plane_mask = (1U << planes) - 1,
                            .planes = bytes.substr(0, planes * rows)};
  bytes.remove_prefix(column.planes.size());
  return column;
}

}  // namespace

StoredBatch parse_format_1_batch(std::string_view bytes) {
  constexpr std::size_t site_columns = 21;
  constexpr std::size_t command_columns = 7;
  constexpr std::size_t span_columns = 4;
  const auto take_columns = [&](auto& columns, std::size_t count, std::uint64_t rows) {
    for (StoredColumn& column : std::span(columns).first(count)) {
      column = take_untagged_column(bytes, rows);
    }
  };
  StoredBatch batch;
  batch.site_count = take_varint(bytes);
  batch.command_count = take_varint(bytes);
  batch.span_count = take_varint(bytes);
  take_columns(batch.sites, site_columns, batch.site_count);
  batch.command_references = take_varint(bytes);
  batch.command_base_ns = protozero::decode_zigzag64(take_varint(bytes));
  take_columns(batch.commands, command_columns, batch.command_count);
  batch.span_base_ns = protozero::decode_zigzag64(take_varint(bytes));
  take_columns(batch.spans, span_columns, batch.span_count);
  return batch;
}

}  // namespace kernlap::klap
