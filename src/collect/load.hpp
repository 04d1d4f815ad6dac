// Reads a record out of memory that the program shares.
#pragma once

#include <cstddef>
#include <cstring>

namespace kernlap::collect {

/// A private copy, which the program cannot change between a check and a use.
template <class Record>
Record load(const std::byte* place) {
  Record record;
  std::memcpy(&record, place, sizeof record);
  return record;
}

}  // namespace kernlap::collect
