#include "record/definition_log.hpp"

#include <algorithm>
#include <cstring>

namespace kernlap::record {

Id DefinitionLog::define(DefinitionType type, std::string_view content) {
  const DefinitionHeader head{type, static_cast<std::uint32_t>(content.size())};
  scratch_.assign(reinterpret_cast<const char*>(&head), sizeof head).append(content);
  scratch_.resize((scratch_.size() + word_bytes - 1) / word_bytes * word_bytes);
  if (const auto found = ids_.find(scratch_); found != ids_.end()) {
    return found->second;
  }
  // A program that makes up names without end must not fill the memory with them.
  constexpr std::size_t max_bytes = std::size_t{128} << 20;
  constexpr std::size_t entry_overhead_bytes = 96;
  if (bytes_ > max_bytes) {
    return 0;
  }
  bytes_ += scratch_.size() + entry_overhead_bytes;
  const std::string& entry = entries_.emplace_back(scratch_);
  return ids_[entry] = static_cast<Id>(entries_.size());
}

bool DefinitionLog::publish(Segment& segment) {
  for (; published_ < entries_.size(); ++published_) {
    const std::string& entry = entries_[published_];
    if (block_ == nullptr || sizeof(Block) + block_->head + entry.size() > block_->bytes) {
      const std::size_t usual = std::clamp<std::size_t>(bytes_ / 2, 16 << 10, 1 << 20);
      Block* added =
          segment.add(BlockType::definitions, std::max(usual, sizeof(Block) + entry.size()));
      if (added == nullptr) {
        return false;
      }
      block_ = added;
    }
    const std::uint64_t head = block_->head.load(std::memory_order_relaxed);
    std::memcpy(block_->data() + head, entry.data(), entry.size());
    block_->head.store(head + entry.size(), std::memory_order_release);
  }
  return true;
}

}  // namespace kernlap::record
