// The Catalog and the Progress as protobuf messages. docs/trace-format.md lists their fields.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/catalog.hpp"
#include "trace/progress.hpp"

namespace kernlap::trace {

class CatalogEncoder {
 public:
  /// Entries that are new or changed since the last call, about a mebibyte at most. Empty when
  /// there are no more.
  std::string encode_news(const Catalog& catalog);

 private:
  struct Cursor {
    Id next_id = 1;
    std::size_t next_edit = 0;
  };
  std::array<Cursor, 8> cursors_;
};

class CatalogDecoder {
 public:
  /// Adds the entries to `catalog`. Throws Malformed.
  void decode(std::string_view bytes, Catalog& catalog);

 private:
  void check_zone(Id id, const Zone& zone, const Catalog& catalog);

  std::size_t catalog_bytes_ = 0;
  std::vector<std::uint16_t> zone_depths_;
};

std::string encode_progress(const Progress& progress);
/// Throws Malformed.
Progress decode_progress(std::string_view bytes);

}  // namespace kernlap::trace
