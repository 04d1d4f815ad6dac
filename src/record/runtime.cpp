#include "record/runtime.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <mutex>
#include <new>
#include <vector>

#include "base/fork_watch.hpp"
#include "base/mailbox.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "base/undisturbed.hpp"
#include "record/control.hpp"
#include "record/definition_log.hpp"
#include "record/segment.hpp"
#include "record/writer.hpp"

#if defined(__linux__)
#include "record/stack_taker.hpp"
#endif

namespace kernlap::record {
namespace {

constexpr std::uint32_t all_intact = std::numeric_limits<std::uint32_t>::max();

struct Ring {
  Block* block;
  std::int64_t owner = 0;  ///< 0 while it is free
};

/// The shared memory of one process image.
struct Memory {
  Segment segment;
  std::vector<Ring> rings;
  std::int64_t retry_at_ns = 0;  ///< after a failure to get more
  Memory* of_parent = nullptr;   ///< stays reachable, or a leak checker would blame the program
};

/// A back end whose agent is at work. The list only grows, so it is read without a lock.
struct CapturedBackend {
  std::string name;
  Flusher flusher;
  const CapturedBackend* next;
};

/// Never destroyed: the program's threads may record while it exits.
struct State {
  std::atomic<std::uint32_t> readers = 0;
  std::array<std::atomic<Control*>, reader_count> controls{};
  std::atomic<const CapturedBackend*> captured_backends = nullptr;
  std::atomic<std::uint64_t> numbers = 0;
  std::atomic<std::uint64_t> allocated_bytes = 0;
  std::string session;
  StackMode stacks = StackMode::off;
  Runtime interface{};

  std::mutex mutex;  // guards what follows
  DefinitionLog definitions;
  Memory* memory = new Memory;
};
State* state = nullptr;

struct ThreadState {
  RingWriter writer;
  Block* ring;
  bool has_gap;
  std::array<BackOff, reader_count> back_offs;
  struct Known {
    std::uint64_t hash;
    Id id;
  };
  std::array<Known, 256> known;
};
constinit thread_local ThreadState thread_state{};

void start_over_in_child();
using RuntimeForkWatch = base::ForkWatch<start_over_in_child>;

/// Runs a part of the interface so that the program sees no exception, new errno or cancellation.
template <class Function>
auto shielded(Function function) noexcept {
  const base::UndisturbedScope undisturbed;
  try {
    RuntimeForkWatch::catch_up();
    return function();
  } catch (const std::exception&) {
    return decltype(function()){};
  }
}

void for_each_reader(auto visit) {
  const std::uint32_t readers = state->readers.load();
  for (const ReaderSlot reader : {parent_reader, local_reader}) {
    if ((readers >> reader & 1) != 0) {
      visit(reader, *state->controls[reader].load());
    }
  }
}

void report_loss(std::uint32_t cause) {
  for_each_reader([&](ReaderSlot, Control& control) { control.losses |= cause; });
}

void leave_if_parent_is_gone() {
  if ((state->readers >> parent_reader & 1) != 0 &&
      (state->controls[parent_reader].load()->has_ended != 0 ||
       collector_is_gone(state->session))) {
    state->readers &= ~(1U << parent_reader);
  }
}

/// With the lock held: makes the segment if need be, and brings its definitions up to date.
bool prepare_segment() {
  leave_if_parent_is_gone();
  const bool has_parent = (state->readers >> parent_reader & 1) != 0;
  if (!has_parent) {
    state->memory->segment.leave_session();
  }
  if (!state->memory->segment.exists()) {
    if (!state->memory->segment.create(has_parent ? state->session : "")) {
      return false;
    }
    for_each_reader([](ReaderSlot, Control& control) {
      ++control.segment_count;
      control.wake_collector();
    });
  }
  return state->definitions.publish(state->memory->segment);
}

constexpr std::size_t least_ring_bytes = 16 << 10;

/// The first threads, which do most of the work, get the largest rings.
std::size_t ring_bytes(std::size_t earlier_rings) {
  if (earlier_rings < 4) {
    return 1 << 20;
  }
  return earlier_rings < 20 ? 256 << 10 : least_ring_bytes;
}

/// With the lock held: finds a free ring, or adds one. Null if there is no memory for it.
Ring* find_ring() {
  if (const auto free = std::ranges::find(state->memory->rings, 0, &Ring::owner);
      free != state->memory->rings.end()) {
    return &*free;
  }
  if (base::monotonic_ns() < state->memory->retry_at_ns) {
    return nullptr;
  }
  std::size_t bytes = ring_bytes(state->memory->rings.size());
  for (const bool ready = prepare_segment(); ready && bytes >= least_ring_bytes; bytes /= 4) {
    if (Block* block = state->memory->segment.add(BlockType::ring, bytes)) {
      return &state->memory->rings.emplace_back(block);
    }
  }
  report_loss(Control::no_shared_memory);
  state->memory->retry_at_ns = base::monotonic_ns() + 100'000'000;
  return nullptr;
}

/// Bytes that may be written at `head`, and the reader that allows no more.
std::pair<std::uint64_t, ReaderSlot> free_space(const Block& ring, std::uint64_t head) {
  const std::uint64_t capacity = ring.bytes - sizeof(Block);
  std::pair<std::uint64_t, ReaderSlot> least{capacity, parent_reader};
  for_each_reader([&](ReaderSlot reader, Control& control) {
    const std::uint64_t used = std::min(head - ring.readers[reader].tail.load(), capacity);
    least = std::min(least, {capacity - used, reader});
    if (used > capacity / 4) {
      control.wake_collector();
    }
  });
  return least;
}

/// Points the writer at `bytes` or more in one piece.
bool open_window(ThreadState& thread, std::size_t bytes) {
  Block& ring = *thread.ring;
  const std::uint64_t capacity = ring.bytes - sizeof(Block);
  std::uint64_t head = ring.head.fetch_add(0);  // ordered against a reader that is attaching
  const std::uint64_t to_end = capacity - (head % capacity);
  const std::uint64_t skipped = to_end < bytes ? to_end : 0;
  auto space = free_space(ring, head);
  int attempts = 0;
  for (bool asked = false; space.first < skipped + bytes; space = free_space(ring, head)) {
    if (!std::exchange(asked, true) && !thread.has_gap) {
      leave_if_parent_is_gone();
    } else if (!thread.back_offs[space.second].wait_for(*state->controls[space.second].load(),
                                                        ring.readers[space.second].tail,
                                                        attempts++)) {
      return false;
    }
  }
  if (skipped != 0) {
    const Header wrap = header(Type::wrap, sizeof wrap);
    std::memcpy(ring.data() + (head % capacity), &wrap, sizeof wrap);
    ring.head.store(head += skipped, std::memory_order_release);
  }
  // A short window brings the writer back here in time to wake the collector. During a fork it must
  // come back for every record, as the child does not have the ring.
  const std::uint64_t wanted =
      RuntimeForkWatch::is_forking() ? bytes : std::max<std::uint64_t>(capacity / 8, bytes);
  const std::uint64_t window =
      std::min({space.first - skipped, capacity - (head % capacity), wanted});
  RingWriter& writer = thread.writer;
  writer.cursor = ring.data() + (head % capacity);
  writer.limit = writer.cursor + window;
  writer.head = &ring.head;
  writer.origin = reinterpret_cast<std::uintptr_t>(writer.cursor) - head;
  return true;
}

/// Writes a record for which the window has room.
void put(RingWriter& writer, const auto& record) {
  std::memcpy(writer.cursor, &record, sizeof record);
  writer.cursor += sizeof record;
  writer.head->fetch_add(sizeof record, std::memory_order_release);
}

void forget_ring(ThreadState& thread) {
  thread.ring = nullptr;
  thread.writer.cursor = thread.writer.limit = nullptr;
}

void give_ring_back(ThreadState& thread) {
  const std::lock_guard lock(state->mutex);
  std::ranges::find(state->memory->rings, thread.ring, &Ring::block)->owner = 0;
  forget_ring(thread);
}

void end_thread() {
  const base::UndisturbedScope undisturbed;
  ThreadState& thread = thread_state;
  if (thread.ring != nullptr) {
    if (open_window(thread, sizeof(ThreadRecord))) {
      put(thread.writer, ThreadRecord{header(Type::thread_end, sizeof(ThreadRecord)), 0});
    }
    give_ring_back(thread);
  }
#if defined(__linux__)
  delete std::exchange(thread.writer.stack_taker, nullptr);
#endif
}

Id define_with_lock(DefinitionType type, const void* content, std::size_t bytes) {
  return shielded([&] {
    const std::lock_guard lock(state->mutex);
    const Id id = state->definitions.define(type, {static_cast<const char*>(content), bytes});
    if (id == 0) {
      report_loss(type == DefinitionType::stack ? Control::too_many_stacks
                                                : Control::too_many_definitions);
    } else if (state->memory->segment.exists()) {
      if (!state->definitions.publish(state->memory->segment)) {
        report_loss(Control::no_shared_memory);
      }
    } else if (type == DefinitionType::notice && state->readers != 0 && !prepare_segment()) {
      report_loss(Control::no_shared_memory);  // a warning may be all that a process has to say
    }
    return id;
  });
}

/// Names made at run time come again and again, so each thread remembers some by their hash.
Id define(DefinitionType type, const void* content, std::size_t bytes) {
  const std::uint64_t hash = XXH3_64bits_withSeed(content, bytes, static_cast<std::uint64_t>(type));
  auto& known = thread_state.known[hash % thread_state.known.size()];
  if (known.id == 0 || known.hash != hash) {
    known = {hash, define_with_lock(type, content, bytes)};
  }
  return known.id;
}

bool begin_thread(ThreadState& thread) {
  const std::int64_t id = base::thread_id();
  if (const std::lock_guard lock(state->mutex); Ring* ring = find_ring()) {
    ring->owner = id;
    thread.ring = ring->block;
  } else {
    return false;
  }
  const std::string name = base::thread_name();
  const Id name_id = thread.writer.name != 0
                         ? thread.writer.name
                         : define(DefinitionType::name, name.data(), name.size());
  if (!open_window(thread, sizeof(ThreadRecord))) {
    give_ring_back(thread);
    return false;
  }
  put(thread.writer, ThreadRecord{header(Type::thread_begin, sizeof(ThreadRecord), name_id), id});
  base::call_at_thread_end(end_thread);
  return true;
}

bool make_room(RingWriter* writer, std::size_t bytes) {
  return shielded([&] {
    ThreadState& thread = thread_state;
    if (state->readers == 0 || (thread.ring == nullptr && !begin_thread(thread)) ||
        !open_window(thread, bytes + (thread.has_gap ? sizeof(TickRecord) : 0))) {
      writer->limit = writer->cursor;  // no smaller record may slip in before the gap is told
      thread.has_gap = true;
      return false;
    }
    if (std::exchange(thread.has_gap, false)) {
      const std::uint32_t depth = std::min(writer->intact_depth, max_zone_depth);
      put(*writer, TickRecord{header(Type::gap, sizeof(TickRecord), 0, depth),
                              ticks_now(writer->tick_source)});
    }
    writer->intact_depth = all_intact;
    return true;
  });
}

#if defined(__linux__)
[[gnu::noinline]] Id take_wanted_stack(RingWriter& writer, Id operation) {
  return shielded([&]() -> Id {
    if (writer.stack_taker == nullptr) {
      writer.stack_taker = new StackTaker;
      base::call_at_thread_end(end_thread);
      writer.stack_taker->schedule.wants_stack(operation);
    }
    if (state->stacks == StackMode::sampled) {
      writer.stack_taker->schedule.note_stack(operation, base::monotonic_ns());
    }
    return writer.stack_taker->take();
  });
}

Id take_stack_if_wanted(RingWriter* writer, Id operation) {
  if (state->stacks == StackMode::off ||
      (state->stacks == StackMode::sampled && writer->stack_taker != nullptr &&
       !writer->stack_taker->schedule.wants_stack(operation))) {
    return 0;
  }
  return take_wanted_stack(*writer, operation);
}
#else
/// Only Linux has agents, and only agents ask for stacks.
Id take_stack_if_wanted(RingWriter* /*writer*/, Id /*operation*/) {
  return 0;
}
#endif

RingWriter* this_thread_writer() {
  thread_state.writer.tick_source = state->interface.tick_source;
  return &thread_state.writer;
}

void count_dropped(std::uint64_t kernels, std::uint64_t others) {
  for_each_reader([&](ReaderSlot, Control& control) {
    control.dropped_kernels += kernels;
    control.dropped_others += others;
  });
}

void set_paused(bool paused) {
  shielded([&] {
    for_each_reader([&](ReaderSlot, Control& control) { control.set_paused(paused); });
    return true;
  });
}

void add_flusher(const char* backend_name, Flusher flusher) {
  shielded([&] {
    auto* added = new CapturedBackend{backend_name, flusher, state->captured_backends};
    while (!state->captured_backends.compare_exchange_weak(added->next, added)) {
    }
    return true;
  });
}

bool is_captured(const char* backend_name) {
  for (const CapturedBackend* it = state->captured_backends; it != nullptr; it = it->next) {
    if (it->name == backend_name) {
      return true;
    }
  }
  return false;
}

bool flush(Ticks from, Ticks to) {
  const CapturedBackend* const first = state->captured_backends;
  for (const CapturedBackend* it = first; it != nullptr; it = it->next) {
    it->flusher(from, to);
  }
  return first != nullptr;
}

Control* attach_local() {
  return shielded([]() -> Control* {
    const std::lock_guard lock(state->mutex);
    if ((state->readers >> local_reader & 1) != 0 || !prepare_segment()) {
      return nullptr;
    }
    Control* control = state->controls[local_reader];
    if (control == nullptr) {
      control = new Control{.version = layout_version, .tick_source = state->interface.tick_source};
      state->controls[local_reader] = control;
    }
    const auto skip_to_heads = [] {
      for (const Ring& ring : state->memory->rings) {
        ring.block->readers[local_reader].tail = ring.block->head.load();
        ring.block->readers[local_reader].first_thread = ring.owner;
      }
    };
    // Twice: a writer that has not yet seen the new reader may open a window in between.
    skip_to_heads();
    state->readers |= 1U << local_reader;
    skip_to_heads();
    return control;
  });
}

Block* block_at(std::uint32_t index) {
  const std::lock_guard lock(state->mutex);
  const std::vector<Block*>& blocks = state->memory->segment.blocks();
  return index < blocks.size() ? blocks[index] : nullptr;
}

void join_session() {
  if (state->session.empty() || collector_is_gone(state->session)) {
    return;
  }
  base::Mapping mapping = map_control(state->session);
  if (!mapping) {
    base::post_to_mailbox(mailbox_name(state->session), base::process_name());
    return;
  }
  // A child that cannot reach the folder any more can then still count what it drops.
  mapping.share_with_children();
  state->controls[parent_reader] = reinterpret_cast<Control*>(mapping.release().data());
  state->readers = 1U << parent_reader;
}

/// The child has none of its parent's rings, and only the thread that forked.
void start_over_in_child() {
  forget_ring(thread_state);
  thread_state.back_offs = {};
  state->readers &= ~(1U << local_reader);
  const bool was_being_changed = base::free_after_fork(state->mutex);
  shielded([&] {
    const std::uint32_t readers = state->readers.exchange(0);  // stays so if memory runs out
    state->memory = new Memory{.of_parent = state->memory};
    state->definitions.forget_segment();
    if (was_being_changed) {
      state->definitions.repair();
    }
    state->readers = readers;
    leave_if_parent_is_gone();
    return true;
  });
}

const Runtime* start() {
  state = new State;
  state->session = base::variable(session_variable);
  join_session();
  const Control* parent = state->controls[parent_reader];
  state->stacks = parent != nullptr ? parent->stacks : StackMode::off;
#if defined(__linux__)
  // It takes the loader's lock, which is safer now, as an agent is loaded, than inside a launch.
  if (state->stacks != StackMode::off) {
    look_for_python(nullptr);
  }
#endif
  state->interface = {
      .readers = &state->readers,
      .tick_source = parent != nullptr ? parent->tick_source : base::best_tick_source(),
      .allocated_bytes = &state->allocated_bytes,
      .writer = this_thread_writer,
      .make_room = make_room,
      .count_dropped = count_dropped,
      .define = define,
      .take_stack = take_stack_if_wanted,
      .unique_number = [] { return ++state->numbers; },
      .set_paused = set_paused,
      .add_flusher = add_flusher,
      .is_captured = is_captured,
      .flush = flush,
      .attach_local = attach_local,
      .detach_local = [] { state->readers &= ~(1U << local_reader); },
      .block = block_at,
  };
  RuntimeForkWatch::install();
  base::on_fork([] { thread_state.writer.limit = thread_state.writer.cursor; }, nullptr, nullptr);
  runtime = &state->interface;  // for the parts of this library that use writer.hpp
  return runtime;
}

}  // namespace
}  // namespace kernlap::record

const kernlap::record::Runtime* kernlap_runtime_4(std::uint32_t version) {
  namespace record = kernlap::record;
  static_assert(record::layout_version == 4, "rename this function, and raise the SOVERSION");
  static const record::Runtime* const runtime = record::shielded(record::start);
  return version == record::layout_version ? runtime : nullptr;
}
