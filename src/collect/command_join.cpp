#include "collect/command_join.hpp"

namespace kernlap::collect {

CommandJoin::Queue& CommandJoin::queue(record::Id id,
                                       const std::shared_ptr<ClockedDevice>& device) {
  Queue& queue = queues_[id];
  queue.device = device;
  return queue;
}

void CommandJoin::make_way(Queue& queue, std::uint32_t sequence) {
  if (2 * queue.occupied >= queue.window.size()) {
    std::vector<Waiting> old(2 * queue.window.size());
    old.swap(queue.window);
    for (const Waiting& command : old) {
      if (command.present) {
        slot_of(queue, command.sequence) = command;
      }
    }
  }
  if (Waiting& slot = slot_of(queue, sequence); slot.present) {
    if (!queue.stragglers.try_emplace(slot.sequence, slot).second) {
      give_up(slot, model::Status::unfinished);
    }
    slot.present = false;
    --queue.occupied;
  }
}

bool CommandJoin::try_complete(const record::Completion& completion, bool failed,
                               std::int64_t observed) {
  if (last_queue_ == nullptr || last_id_ != completion.queue) {
    const auto found = queues_.find(completion.queue);
    if (found == queues_.end()) {
      return false;
    }
    last_id_ = completion.queue;
    last_queue_ = &found->second;
  }
  Queue& queue = *last_queue_;
  Waiting command = slot_of(queue, completion.sequence);
  if (command.present && command.sequence == completion.sequence) [[likely]] {
    slot_of(queue, completion.sequence).present = false;
    --queue.occupied;
  } else if (auto straggler = queue.stragglers.extract(completion.sequence)) {
    command = straggler.mapped();
  } else {
    return false;
  }
  if (failed) {
    give_up(command, model::Status::failed);
  } else if (!command.call_is_recorded && !gate_.opens_between(command.call_end, observed)) {
    assembler_.sites.release(command.site);
  } else if (command.site != unwanted) {
    assembler_.add_ended(queue.device, command.site, command.call_begin, command.call_end, observed,
                         completion.stamps);
  }
  return true;
}

void CommandJoin::give_up(const Waiting& command, model::Status status) {
  if (command.site != unwanted) {
    assembler_.add_untimed(command.site, status, command.call_begin, command.call_end);
    assembler_.sites.release(command.site);
  }
}

void CommandJoin::end_pass() {
  // An Enqueue is committed before its Completion, so it is at most one pass behind. What is left
  // after that was enqueued before this reader attached.
  const auto joins = [&](const Early& early) {
    return try_complete(early.completion, early.failed, early.observed);
  };
  std::erase_if(earlier_, joins);
  std::erase_if(early_, joins);
  earlier_.swap(early_);
  early_.clear();
}

void CommandJoin::finish() {
  for (auto& [id, queue] : queues_) {
    for (const Waiting& command : queue.window) {
      if (command.present) {
        give_up(command, model::Status::unfinished);
      }
    }
    for (const auto& [sequence, command] : queue.stragglers) {
      give_up(command, model::Status::unfinished);
    }
  }
  last_queue_ = nullptr;
  queues_.clear();
}

}  // namespace kernlap::collect
