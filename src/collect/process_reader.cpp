#include "collect/process_reader.hpp"

#include <algorithm>

namespace kernlap::collect {
namespace {

const record::Identity* identity_in(std::span<std::byte> block) {
  return block.size() >= sizeof(record::Identity)
             ? reinterpret_cast<const record::Identity*>(block.data())
             : nullptr;
}

model::Process describe(const record::Identity* identity) {
  if (identity == nullptr) {
    return {};
  }
  const auto name = identity->name;
  return {1, identity->pid, {name.begin(), std::ranges::find(name, '\0')}};
}

}  // namespace

ProcessReader::ProcessReader(std::unique_ptr<SegmentSource> source, record::ReaderSlot reader,
                             Assembler& assembler, const RecordingWindow& window)
    : source_(std::move(source)),
      reader_(reader),
      identity_(identity_in(source_->next_block(0))),
      last_block_(identity_ != nullptr ? &identity_->block : nullptr),
      state_(assembler, window, describe(identity_)) {
  if (identity_ == nullptr && !warn_if_mapping_failed()) {
    warn_of_damage();
  }
}

std::optional<std::int64_t> ProcessReader::take_loss_of_recording() {
  const std::optional<std::int64_t> since_ns = state_.definitions.recording_lost_ns();
  return since_ns && !std::exchange(has_lost_recording_, true) ? since_ns : std::nullopt;
}

bool ProcessReader::warn_if_mapping_failed() {
  const std::string cause = source_->mapping_error();
  if (!cause.empty()) {
    state_.assembler.warn("mapping_failed",
                          "kernlap could not map a process's records (" + cause +
                              "), so events may be missing and counts too low. Raise its limit of "
                              "memory, or vm.max_map_count.");
  }
  return !cause.empty();
}

void ProcessReader::warn_of_damage() {
  state_.assembler.warn("ring_damaged",
                        "The program overwrote memory that kernlap records into, so events are "
                        "missing and counts are too low. Look for a stray write in the program.");
}

void ProcessReader::map_new_blocks() {
  while (last_block_ != nullptr &&
         block_count_ < identity_->block_count.load(std::memory_order_acquire)) {
    const std::size_t bytes = last_block_->next_bytes;
    const bool is_possible = bytes > sizeof(record::Block) && bytes <= record::max_block_bytes &&
                             bytes % alignof(record::Block) == 0;
    const std::span<std::byte> mapped =
        is_possible ? source_->next_block(bytes) : std::span<std::byte>();
    if (mapped.empty()) {
      // A block that the system refused is tried again in the next pass.
      if (!is_possible || !warn_if_mapping_failed()) {
        last_block_ = nullptr;
        warn_of_damage();
      }
      return;
    }
    auto* block = reinterpret_cast<record::Block*>(mapped.data());
    last_block_ = block;
    ++block_count_;
    Area area{block, mapped.subspan(sizeof(record::Block))};
    if (block->type == record::BlockType::ring) {
      area.head = area.tail = block->readers[reader_].tail;
      area.decoder = std::make_unique<RingDecoder>(state_, block->readers[reader_].first_thread);
      rings_.push_back(std::move(area));
    } else {
      logs_.push_back(std::move(area));
    }
  }
}

void ProcessReader::note_heads() {
  map_new_blocks();
  for (Area& ring : rings_) {
    ring.head = ring.block->head.load(std::memory_order_acquire);
  }
}

void ProcessReader::read_definitions() {
  map_new_blocks();
  // Only the last block can still grow, so ids come in order.
  for (Area& log : logs_) {
    const std::uint64_t head = log.block->head.load(std::memory_order_acquire);
    if (definitions_are_sound_ && head != log.tail) {
      definitions_are_sound_ = head > log.tail && head <= log.data.size() &&
                               state_.definitions.read(log.data.subspan(log.tail, head - log.tail));
      log.tail = head;
    }
  }
  if (!definitions_are_sound_) {
    warn_of_damage();
  }
}

void ProcessReader::read_ring(Area& ring) {
  const std::uint64_t capacity = ring.data.size();
  std::atomic<std::uint64_t>& tail = ring.block->readers[reader_].tail;
  bool is_sound = ring.head - ring.tail <= capacity;
  while (is_sound && ring.tail != ring.head) {
    const std::uint64_t offset = ring.tail % capacity;
    const std::uint64_t bytes = std::min(ring.head - ring.tail, capacity - offset);
    const std::size_t read_bytes = ring.decoder->decode(ring.data.subspan(offset, bytes));
    is_sound = read_bytes != 0;
    ring.tail += read_bytes;
    // At once, so that a writer whose ring is full goes on while the rest is read.
    tail.store(ring.tail, std::memory_order_release);
  }
  if (!is_sound) {
    warn_of_damage();
    tail = ring.tail = ring.head;
  }
}

void ProcessReader::look_ahead() {
  const auto has_records = [](const Area& ring) { return ring.later_head > ring.tail; };
  if (std::ranges::count_if(rings_, has_records) < 2) {
    return;  // one ring is in order by itself
  }
  for (const Area& ring : rings_) {
    const std::uint64_t capacity = ring.data.size();
    bool is_sound = ring.later_head - ring.tail <= capacity;
    for (std::uint64_t position = ring.tail; is_sound && position < ring.later_head;) {
      const std::uint64_t offset = position % capacity;
      const std::uint64_t bytes = std::min(ring.later_head - position, capacity - offset);
      const std::size_t seen_bytes = ring.decoder->look_ahead(ring.data.subspan(offset, bytes));
      is_sound = seen_bytes != 0;
      position += seen_bytes;
    }
  }
}

void ProcessReader::read() {
  // A range that began before a launch of this pass may lie past the head that was noted for its
  // own ring, but not past the one that is noted now.
  map_new_blocks();
  for (Area& ring : rings_) {
    ring.later_head = ring.block->head.load(std::memory_order_acquire);
  }
  // After the heads were noted, so that every id before them is defined.
  read_definitions();
  look_ahead();
  for (Area& ring : rings_) {
    if (ring.head != ring.tail) {
      read_ring(ring);
    }
  }
  state_.work.end_pass();
  state_.ranges.end_pass();
}

void ProcessReader::finish() {
  for (Area& ring : rings_) {
    ring.decoder->end_thread();
  }
  state_.work.finish();
  state_.ranges.finish();
}

}  // namespace kernlap::collect
