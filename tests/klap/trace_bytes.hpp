// Writes and reads traces that a test holds as strings.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "klap/reader.hpp"
#include "klap/writer.hpp"

namespace kernlap::klap {

/// A run with one name, which is no valid UTF-8.
inline model::Catalog small_catalog() {
  model::Catalog catalog;
  catalog.runs.add({.host = "here"});
  catalog.names.add(std::string("k\0\xff", 3));
  return catalog;
}

struct Written {
  explicit Written(const std::vector<model::Batch>& batches,
                   const model::Catalog& catalog = small_catalog()) {
    TraceWriter writer([&](std::string_view part) { bytes += part; });
    for (const model::Batch& batch : batches) {
      writer.on_batch(catalog, batch);
      batch_ends.push_back(bytes.size());
    }
    writer.on_progress(catalog, {.now_ns = 1, .ended = true});
  }

  std::string bytes;
  std::vector<std::size_t> batch_ends;
};

inline std::FILE* file_with(const std::string& bytes) {
  std::FILE* file = std::tmpfile();
  std::fwrite(bytes.data(), 1, bytes.size(), file);
  std::fseek(file, 0, SEEK_SET);
  return file;
}

struct Read {
  explicit Read(const std::string& bytes, const model::Window& window = {})
      : reader(file_with(bytes), "test") {
    reader.limit_to(window);
    for (model::Batch batch; reader.next(batch);) {
      batches.push_back(batch);
    }
    complete = reader.complete();
    name = reader.catalog().names[1];
  }

  TraceReader reader;
  std::vector<model::Batch> batches;
  bool complete;
  std::string name;
};

}  // namespace kernlap::klap
