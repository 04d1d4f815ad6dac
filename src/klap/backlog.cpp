#include "klap/backlog.hpp"

#include <algorithm>
#include <utility>

#include "klap/known_content.hpp"

namespace kernlap::klap {
namespace {

/// Events that follow each other faster than this are a flood. A GPU hardly keeps up such a pace.
constexpr std::int64_t flood_interval_ns = 1000;
constexpr std::size_t least_flood_events = 1024;

}  // namespace

void Backlog::read_back_from(const std::string& path) {
  file_ = {std::fopen(path.c_str(), "rb"), [](std::FILE* open) { return std::fclose(open); }};
}

void Backlog::add(const model::Catalog& catalog, const model::Batch& batch,
                  std::optional<std::uint64_t> offset, std::int64_t now_ns) {
  const std::int64_t interval_ns = now_ns - std::exchange(last_batch_ns_, now_ns);
  const bool is_flood = batch.size() >= least_flood_events &&
                        interval_ns < flood_interval_ns * static_cast<std::int64_t>(batch.size());
  if (waiting_batches_ != 0 && offset) {
    ++waiting_batches_;
    work_off(catalog, is_flood ? 0 : 2);
  } else if (is_flood && offset && file_ &&
             std::fseek(file_.get(), static_cast<long>(*offset), SEEK_SET) == 0) {
    chunks_.emplace(file_.get(), file_header());
    waiting_batches_ = 1;
  } else {
    work_off_all(catalog);
    sink_.on_batch(catalog, batch);
  }
}

void Backlog::work_off_some(const model::Catalog& catalog, std::int64_t now_ns) {
  constexpr std::int64_t calm_ns = 2'000'000;
  constexpr std::uint64_t portion_batches = 64;
  if (now_ns - last_batch_ns_ >= calm_ns) {
    work_off(catalog, portion_batches);
  }
}

void Backlog::work_off(const model::Catalog& catalog, std::uint64_t batches) {
  const std::uint64_t left_waiting = waiting_batches_ - std::min(batches, waiting_batches_);
  while (waiting_batches_ > left_waiting) {
    const std::optional<Chunk> chunk = chunks_->next();
    if (!chunk) {
      has_lost_batches_ = true;
      waiting_batches_ = 0;
    } else if (chunk->type == ChunkType::batch) {
      Omissions none;
      codec_.decode(chunk->payload, batch_, none);
      keep_known_content(batch_, catalog, none);
      sink_.on_batch(catalog, batch_);
      --waiting_batches_;
    }
  }
}

}  // namespace kernlap::klap
