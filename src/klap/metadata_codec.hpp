// The Catalog and the Progress as protobuf messages. docs/trace-format.md lists their fields.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.hpp"
#include "model/progress.hpp"

namespace kernlap::klap {

class CatalogEncoder {
 public:
  /// Entries that are new or changed since the last call, about a mebibyte at most. Empty when
  /// there are no more.
  std::string encode_news(const model::Catalog& catalog);

 private:
  struct Cursor {
    model::Id next_id = 1;
    std::size_t next_edit = 0;
  };
  std::array<Cursor, 8> cursors_;
};

class CatalogDecoder {
 public:
  /// Adds the entries to `catalog`. Throws Malformed.
  void decode(std::string_view bytes, model::Catalog& catalog);

 private:
  void check_zone(model::Id id, const model::Zone& zone, const model::Catalog& catalog);

  std::size_t catalog_bytes_ = 0;
  std::vector<std::uint16_t> zone_depths_;
};

std::string encode_progress(const model::Progress& progress);
/// Throws Malformed.
model::Progress decode_progress(std::string_view bytes);

}  // namespace kernlap::klap
