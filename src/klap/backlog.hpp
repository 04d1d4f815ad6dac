// Passes the batches of a trace that is being written on to a second sink, such as the analysis.
//
// A program that floods kernlap with events must wait whenever the collector falls behind. So
// during a flood the batches are only counted, and are read back from the file once it has passed.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "klap/batch_codec.hpp"
#include "klap/chunk.hpp"
#include "model/sink.hpp"

namespace kernlap::klap {

class Backlog {
 public:
  explicit Backlog(model::Sink& sink) : sink_(sink) {}

  /// Names the regular file that is being written. Without one, no batch is ever put off.
  void read_back_from(const std::string& path);

  /// Takes a batch that has been written at `offset` or after it, and behind all the earlier ones.
  /// It has no offset if writing has failed. `now_ns` is the monotonic clock's time.
  void add(const model::Catalog& catalog, const model::Batch& batch,
           std::optional<std::uint64_t> offset, std::int64_t now_ns);
  /// Passes on a few batches, unless the flood goes on.
  void work_off_some(const model::Catalog& catalog, std::int64_t now_ns);
  void work_off_all(const model::Catalog& catalog) { work_off(catalog, waiting_batches_); }

  /// Whether something else has changed the file, so that batches could not be read back.
  [[nodiscard]] bool has_lost_batches() const { return has_lost_batches_; }

 private:
  void work_off(const model::Catalog& catalog, std::uint64_t batches);

  model::Sink& sink_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
  std::optional<ChunkDecoder> chunks_;  ///< stands in front of the first waiting batch
  std::uint64_t waiting_batches_ = 0;
  std::int64_t last_batch_ns_ = 0;
  BatchCodec codec_;
  model::Batch batch_;
  bool has_lost_batches_ = false;
};

}  // namespace kernlap::klap
