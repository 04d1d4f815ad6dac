#include "klap/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <system_error>
#include <utility>

#include "klap/format_1_backends.hpp"
#include "klap/known_content.hpp"
#include "klap/limits.hpp"
#include "klap/malformed.hpp"
#include "klap/progress_codec.hpp"
#include "klap/totals_codec.hpp"

namespace kernlap::klap {
namespace {

std::FILE* open_for_reading(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) {
    throw Error(fmt::format("{}: cannot open: {}", path, std::generic_category().message(errno)));
  }
  return file;
}

auto naming_the_file(const std::string& name, auto read) {
  try {
    return read();
  } catch (const Malformed& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

/// Removes the items, such as rows of totals, whose sites are of an unknown kind.
void keep_known_items(auto& items, std::size_t first, const model::Catalog& catalog,
                      Omissions& omissions) {
  std::size_t kept = first;
  for (std::size_t index = first; index < items.size(); ++index) {
    if (keep_known_content(items[index].site, catalog, omissions)) {
      std::swap(items[kept++], items[index]);
    }
  }
  items.resize(kept);
}

}  // namespace

TraceReader::TraceReader(const std::string& path) : TraceReader(open_for_reading(path), path) {}

TraceReader::TraceReader(std::FILE* file, std::string name, std::string head)
    : name_(std::move(name)),
      file_(file, [](std::FILE* open) { return std::fclose(open); }),
      chunks_(naming_the_file(name_, [&] { return ChunkDecoder(file, std::move(head)); })) {}

bool TraceReader::next(model::Batch& batch) {
  return resume() && naming_the_file(name_, [&] { return read_to_next_batch(batch); });
}

void TraceReader::suspend() {
  if (file_ && std::fgetpos(file_.get(), &suspended_at_) == 0) {
    file_.reset();
    chunks_.release_buffers();
    batch_codec_ = {};
  }
}

/// False if the file has been removed meanwhile. What was read of it stays valid.
bool TraceReader::resume() {
  if (!file_) {
    file_.reset(std::fopen(name_.c_str(), "rb"));
    if (file_ && std::fsetpos(file_.get(), &suspended_at_) != 0) {
      file_.reset();
    }
    chunks_.continue_with(file_.get());
  }
  return file_ != nullptr;
}

bool TraceReader::read_run() {
  return naming_the_file(name_, [&] {
    if (const std::optional<Chunk> chunk = chunks_.next(ChunkType::catalog)) {
      read_catalog(chunk->payload);
    }
    return catalog_.runs.end_id() > 1;
  });
}

bool TraceReader::complete() const {
  return progress_.ended && chunks_.damaged() == 0 && !chunks_.has_loose_end();
}

std::vector<model::Notice> TraceReader::notices() const {
  std::vector<model::Notice> notices;
  if (chunks_.version() > format_version) {
    notices.push_back(
        {"newer_format",
         fmt::format("{} is in trace format {}, and this kernlap knows formats up to {}. It was "
                     "read as far as possible; upgrade kernlap to be sure of seeing all of it.",
                     name_, chunks_.version(), format_version)});
  }
  if (const std::string things = omissions_.describe(); !things.empty()) {
    notices.push_back(
        {"unknown_content", fmt::format("{} holds things that this kernlap does not know, and that "
                                        "were left out: {}. A later release may read them.",
                                        name_, things)});
  }
  return notices;
}

bool TraceReader::read_to_next_batch(model::Batch& batch) {
  while (const std::optional<Chunk> chunk = chunks_.next()) {
    switch (chunk->type) {
      case ChunkType::catalog:
        read_catalog(chunk->payload);
        continue;
      case ChunkType::progress:
        read_progress(chunk->payload);
        continue;
      case ChunkType::totals:
        read_totals(chunk->payload);
        continue;
      case ChunkType::extent:
        read_extent(chunk->payload);
        continue;
      case ChunkType::batch:
        batch_codec_.decode(chunk->payload, batch, omissions_);
        break;
      case ChunkType::format_1_batch:
        batch_codec_.decode_format_1(chunk->payload, batch);
        break;
      default:
        omissions_.note("chunks of type", static_cast<std::uint64_t>(chunk->type));
        continue;
    }
    keep_known_content(batch, catalog_, omissions_);
    std::ranges::for_each(batch.sites, [&](model::Site& site) { upgrade(site); });
    progress_.in_flight.clear();  // This batch may hold some of them.
    return true;
  }
  return false;
}

/// Adds to a site what an earlier format did not store.
void TraceReader::upgrade(model::Site& site) const {
  if (chunks_.version() == 1) {
    mark_format_1_mapping(catalog_, site);
  }
}

void TraceReader::read_catalog(std::string_view payload) {
  if (before_catalog_changes_) {
    before_catalog_changes_();
  }
  if (chunks_.version() == 1) {
    add_format_1_backends(catalog_);
  }
  catalog_decoder_.decode(payload, catalog_, omissions_);
}

void TraceReader::read_progress(std::string_view payload) {
  progress_ = decode_progress(payload, omissions_);
  keep_known_items(progress_.in_flight, 0, catalog_, omissions_);
  for (model::InFlight& commands : progress_.in_flight) {
    upgrade(commands.site);
  }
}

void TraceReader::read_totals(std::string_view payload) {
  totals_bytes_ += payload.size();
  if (totals_bytes_ > max_totals_bytes) {
    throw Malformed(fmt::format("the totals are over the limit of {} MiB", max_totals_bytes >> 20));
  }
  model::StoredTotals& totals = totals_ ? *totals_ : totals_.emplace();
  const std::size_t rows_before = totals.rows.size();
  decode_totals(payload, catalog_.zones.end_id(), totals, omissions_);
  keep_known_items(totals.rows, rows_before, catalog_, omissions_);
  for (model::StoredRow& row : std::span(totals.rows).subspan(rows_before)) {
    upgrade(row.site);
  }
}

void TraceReader::read_extent(std::string_view payload) {
  const model::Extent extent = decode_extent(payload, omissions_);
  if (!extent.touches(window_) && chunks_.skip_batch()) {
    skipped_.merge(extent);
    progress_.in_flight.clear();
  }
}

}  // namespace kernlap::klap
