// Encodes and decodes the growth of a catalog, as the message Catalog of klap.proto.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "klap/omissions.hpp"
#include "model/catalog.hpp"

namespace kernlap::klap {

class CatalogEncoder {
 public:
  /// Encodes entries that are new or changed since the last call, about a mebibyte at most. The
  /// result is empty when there are no more.
  std::string encode_changes(const model::Catalog& catalog);

 private:
  /// How far one table has been written.
  struct Cursor {
    model::Id next_id = 1;
    std::size_t next_edit = 0;
  };
  std::map<std::uint32_t, Cursor> cursors_;  ///< by the table's field number
};

class CatalogDecoder {
 public:
  /// Adds the entries to `catalog`. Throws Malformed.
  void decode(std::string_view bytes, model::Catalog& catalog, Omissions& omissions);

 private:
  template <class Entry>
  void add(model::Id id, Entry entry, std::size_t encoded_bytes, model::Table<Entry>& table);
  void check_zone(model::Id id, const model::Zone& zone, const model::Table<model::Zone>& zones);

  std::size_t catalog_bytes_ = 0;
  std::vector<std::uint16_t> zone_depths_;
};

}  // namespace kernlap::klap
