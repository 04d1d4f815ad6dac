#include "klap/reader.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "klap/format_1_backends.hpp"
#include "klap/limits.hpp"
#include "klap/malformed.hpp"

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

}  // namespace

TraceReader::TraceReader(const std::string& path) : TraceReader(open_for_reading(path), path) {}

TraceReader::TraceReader(std::FILE* file, std::string name)
    : name_(std::move(name)),
      file_(file, [](std::FILE* open) { return std::fclose(open); }),
      chunks_(naming_the_file(name_, [&] { return ChunkDecoder(file); })) {
  add_format_1_backends(catalog_);
}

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
    const std::optional<Chunk> chunk = chunks_.next();
    if (chunk && chunk->type == ChunkType::catalog) {
      catalog_decoder_.decode(chunk->payload, catalog_);
    }
    return catalog_.runs.end_id() > 1;
  });
}

bool TraceReader::complete() const {
  return progress_.ended && chunks_.damaged() == 0 && !chunks_.has_loose_end();
}

bool TraceReader::read_to_next_batch(model::Batch& batch) {
  while (const std::optional<Chunk> chunk = chunks_.next()) {
    switch (chunk->type) {
      case ChunkType::catalog:
        catalog_decoder_.decode(chunk->payload, catalog_);
        break;
      case ChunkType::progress:
        progress_ = decode_progress(chunk->payload);
        for (model::InFlight& in_flight : progress_.in_flight) {
          check(in_flight.site);
        }
        break;
      case ChunkType::batch:
        batch_codec_.decode(chunk->payload, batch);
        for (model::Site& site : batch.sites) {
          check(site);
        }
        progress_.in_flight.clear();  // this batch may hold some of them
        return true;
      case ChunkType::totals:
        totals_bytes_ += chunk->payload.size();
        if (totals_bytes_ > max_totals_bytes) {
          throw Malformed(
              fmt::format("the totals are over the limit of {} MiB", max_totals_bytes >> 20));
        }
        totals_.emplace_back(chunk->payload);
        break;
      default:  // a later release may add chunks that this one can do without
        break;
    }
  }
  return false;
}

void TraceReader::check(model::Site& site) const {
  if (site.kind > model::Kind::unrecorded || site.backend >= catalog_.backends.end_id() ||
      site.direction > model::Direction::on_host || site.dimensions > site.global.size()) {
    throw Malformed("an event is of an unknown kind");
  }
  const auto forget_if_lost = [](model::Id& id, const auto& table) {
    id = id < table.end_id() ? id : 0;
  };
  forget_if_lost(site.name, catalog_.names);
  forget_if_lost(site.call, catalog_.names);
  forget_if_lost(site.thread, catalog_.threads);
  forget_if_lost(site.queue, catalog_.queues);
  forget_if_lost(site.device, catalog_.devices);
  forget_if_lost(site.zone, catalog_.zones);
  forget_if_lost(site.program, catalog_.programs);
  mark_format_1_mapping(catalog_, site);
}

}  // namespace kernlap::klap
