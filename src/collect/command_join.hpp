#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "collect/assembler.hpp"
#include "collect/recording_window.hpp"
#include "record/records.hpp"

namespace kernlap::collect {

/// One process's commands in flight: joins each Enqueue with its Completion.
class CommandJoin {
 public:
  struct Waiting {
    std::int64_t call_begin = 0;
    std::int64_t call_end = 0;
    SitePool::Index site = unwanted;
    std::uint32_t sequence = 0;
    bool present = false;
    /// Else it is kept, as hidden work, only if it runs on into a stretch that is recorded.
    bool call_is_recorded = true;
  };

  /// A queue's commands end roughly in order, so most wait in a small window, by their sequence.
  struct Queue {
    std::shared_ptr<ClockedDevice> device;
    std::vector<Waiting> window = std::vector<Waiting>(2);
    std::size_t occupied = 0;
    std::unordered_map<std::uint32_t, Waiting> stragglers;
  };

  CommandJoin(Assembler& assembler, const RecordingWindow& gate)
      : assembler_(assembler), gate_(gate) {}

  /// Stays valid as long as this object.
  Queue& queue(record::Id id, const std::shared_ptr<ClockedDevice>& device);

  void enqueue(Queue& queue, const Waiting& command) {
    if (command.site != unwanted) {
      assembler_.sites.hold(command.site);
    }
    if (slot_of(queue, command.sequence).present) [[unlikely]] {
      make_way(queue, command.sequence);
    }
    slot_of(queue, command.sequence) = command;
    ++queue.occupied;
  }

  void complete(const record::Completion& completion, bool failed, std::int64_t observed) {
    if (!try_complete(completion, failed, observed)) [[unlikely]] {
      early_.push_back({completion, failed, observed});
    }
  }

  /// After every ring was read: tries again the completions that came before their Enqueue.
  void end_pass();
  /// The process has ended: what still waits is unfinished.
  void finish();

 private:
  struct Early {
    record::Completion completion;
    bool failed;
    std::int64_t observed;
  };

  static Waiting& slot_of(Queue& queue, std::uint32_t sequence) {
    return queue.window[sequence & (queue.window.size() - 1)];
  }
  void make_way(Queue& queue, std::uint32_t sequence);
  bool try_complete(const record::Completion& completion, bool failed, std::int64_t observed);
  void give_up(const Waiting& command, model::Status status);

  Assembler& assembler_;
  const RecordingWindow& gate_;
  std::unordered_map<record::Id, Queue> queues_;
  record::Id last_id_ = 0;
  Queue* last_queue_ = nullptr;
  std::vector<Early> early_;
  std::vector<Early> earlier_;  ///< from the pass before
};

}  // namespace kernlap::collect
