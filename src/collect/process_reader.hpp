// Finds the blocks of one process image, and reads its definitions and its rings in turn.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "collect/ring_decoder.hpp"
#include "collect/source.hpp"

namespace kernlap::collect {

/// Reads the segment of one process image. Sizes and positions in it are checked before use.
class ProcessReader {
 public:
  ProcessReader(std::unique_ptr<SegmentSource> source, record::ReaderSlot reader,
                Assembler& assembler, const RecordingWindow& window);

  [[nodiscard]] bool is_alive() const { return source_->is_alive(); }

  /// Since when a back end of the process has recorded nothing. It is given only once.
  std::optional<std::int64_t> take_loss_of_recording();
  [[nodiscard]] bool has_lost_recording() const { return has_lost_recording_; }

  /// The catalog's ids of the threads that have recorded for the first time since the last call.
  std::vector<model::Id> take_new_threads() { return std::exchange(state_.new_threads, {}); }

  /// Decides how far the next read() goes.
  void note_heads();
  void read();
  /// Nothing more will be read: what is still open stays so.
  void finish();

 private:
  struct Area {
    record::Block* block;
    std::span<const std::byte> data;
    std::uint64_t tail = 0;
    std::uint64_t head = 0;
    std::unique_ptr<RingDecoder> decoder;  ///< of a ring
    std::uint64_t later_head = 0;          ///< noted after the `head` of every ring
  };

  void look_ahead();
  void map_new_blocks();
  void read_definitions();
  void read_ring(Area& ring);
  void warn_of_damage();
  /// False if the last failure to get a block was not the system's.
  bool warn_if_mapping_failed();

  std::unique_ptr<SegmentSource> source_;
  record::ReaderSlot reader_;
  const record::Identity* identity_;
  const record::Block* last_block_ = nullptr;
  std::uint32_t block_count_ = 1;
  ProcessState state_;
  std::vector<Area> logs_;
  std::vector<Area> rings_;
  bool definitions_are_sound_ = true;
  bool has_lost_recording_ = false;
};

}  // namespace kernlap::collect
