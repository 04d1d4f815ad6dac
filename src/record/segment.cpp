#include "record/segment.hpp"

#include <new>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace kernlap::record {
namespace {

using base::File;
using base::Mapping;

Mapping extend(const File& file, std::uint64_t offset, std::size_t bytes) {
  return file && file.reserve(offset, bytes) ? file.map(offset, bytes, File::Paging::at_once)
                                             : Mapping();
}

}  // namespace

bool Segment::create(const std::string& session) {
  const std::size_t bytes = base::page_bytes();
  // Pids repeat, after an exec and between containers, but not within one nanosecond.
  const std::string draft = session + '/' + std::to_string(base::process_id()) + '-' +
                            std::to_string(base::monotonic_ns());
  const std::string path = session.empty() ? "" : draft + std::string(segment_suffix);
  Mapping mapping;
  if (session.empty()) {
    mapping = Mapping::anonymous(bytes);
  } else if (const File file(draft, File::Mode::create_private); file && file.try_lock()) {
    mapping = extend(file, 0, bytes);
  }
  if (mapping) {
    auto* identity = new (mapping.bytes().data()) Identity{};
    identity->block.type = BlockType::identity;
    identity->block.bytes = static_cast<std::uint32_t>(bytes);
    identity->pid = base::process_id();
    base::process_name().copy(identity->name.data(), identity->name.size() - 1);
    identity->block_count = 1;
    // The collector sees the file only under its final name, when it is locked and whole.
    if (session.empty() || base::rename_file(draft, path)) {
      blocks_.push_back(&identity->block);
      mapping.release();
      path_ = path;
      file_bytes_ = bytes;
      return true;
    }
  }
  if (!session.empty()) {
    base::remove_file(draft);
  }
  return false;
}

Block* Segment::add(BlockType type, std::size_t bytes) {
  const std::size_t page = base::page_bytes();
  bytes = (bytes + page - 1) / page * page;
  Mapping mapping = path_.empty() ? Mapping::anonymous(bytes)
                                  : extend(File(path_, File::Mode::update), file_bytes_, bytes);
  if (!mapping) {
    return nullptr;
  }
  auto* block = new (mapping.bytes().data()) Block{};
  block->type = type;
  block->bytes = static_cast<std::uint32_t>(bytes);
  blocks_.back()->next_bytes = block->bytes;
  blocks_.push_back(block);
  mapping.release();
  file_bytes_ += bytes;
  reinterpret_cast<Identity*>(blocks_.front())
      ->block_count.store(static_cast<std::uint32_t>(blocks_.size()), std::memory_order_release);
  return block;
}

}  // namespace kernlap::record
