#include "record/definition_log.hpp"

#include <algorithm>
#include <cstring>

namespace kernlap::record {
namespace {

enum Sort : std::size_t { other_sort, label_sort, stack_sort };

Sort sort_of(std::string_view entry) {
  DefinitionHeader head{};
  std::memcpy(&head, entry.data(), sizeof head);
  if (head.type == DefinitionType::stack) {
    return stack_sort;
  }
  return head.type == DefinitionType::label ? label_sort : other_sort;
}

}  // namespace

Id DefinitionLog::add_to_index(Entry& entry) {
  const auto id = static_cast<Id>(index_->ids.size() + 1);
  index_->ids.emplace(entry.bytes, id);
  index_->bytes_by_sort[sort_of(entry.bytes)] += entry.bytes.size() + definition_overhead_bytes;
  index_->last = &entry;
  return id;
}

Id DefinitionLog::define(DefinitionType type, std::string_view content) {
  const DefinitionHeader head{type, static_cast<std::uint32_t>(content.size())};
  std::string& bytes = index_->scratch;
  bytes.assign(reinterpret_cast<const char*>(&head), sizeof head).append(content);
  bytes.resize((bytes.size() + word_bytes - 1) / word_bytes * word_bytes);
  if (const auto found = index_->ids.find(bytes); found != index_->ids.end()) {
    return found->second;
  }
  const Sort sort = sort_of(bytes);
  if (index_->bytes_by_sort[sort] >
      (sort == stack_sort ? max_stack_definition_bytes : max_definition_bytes)) {
    return 0;
  }
  Entry* previous = index_->last;
  auto entry = std::make_unique<Entry>(bytes);
  const Id id = add_to_index(*entry);
  previous->next.store(entry.release(), std::memory_order_release);
  return id;
}

void DefinitionLog::repair() {
  index_ = new Index{.last = &before_first_, .abandoned = index_};
  for (Entry* entry = before_first_.next; entry != nullptr; entry = entry->next) {
    add_to_index(*entry);
  }
}

bool DefinitionLog::publish(Segment& segment) {
  while (const Entry* entry = last_published_->next) {
    const std::string& bytes = entry->bytes;
    if (block_ == nullptr || sizeof(Block) + block_->head + bytes.size() > block_->bytes) {
      const std::size_t usual = std::clamp<std::size_t>(64 * index_->ids.size(), 16 << 10, 1 << 20);
      Block* added =
          segment.add(BlockType::definitions, std::max(usual, sizeof(Block) + bytes.size()));
      if (added == nullptr) {
        return false;
      }
      block_ = added;
    }
    const std::uint64_t head = block_->head.load(std::memory_order_relaxed);
    std::memcpy(block_->data() + head, bytes.data(), bytes.size());
    block_->head.store(head + bytes.size(), std::memory_order_release);
    last_published_ = entry;
  }
  return true;
}

}  // namespace kernlap::record
