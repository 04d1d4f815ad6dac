// The one path that every recorded command takes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "backends/opencl/agent/poller.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {

/// What a hook says of its command. A hook reads through the program's pointers only if the driver
/// has accepted the call.
struct Description {
  record::Id operation = 0;
  bool is_kernel = false;
  bool is_blocking = false;
  bool is_replay = false;
  std::uint32_t size_count = 0;
  std::array<std::uint64_t, 6> sizes;
};

/// One enqueue call, from just before the driver is called.
struct EnqueueCall {
  Queue* queue;
  std::uint32_t turn;
  std::int64_t begin;
  std::int64_t end = 0;
  cl_event event = nullptr;
  bool shares_event = false;  ///< the program asked for it too
  bool has_wait_list = false;
};

void record_refusal(const EnqueueCall& call, const Description& description);

[[gnu::always_inline]] inline void record_command(const EnqueueCall& call,
                                                  const Description& description) {
  record::RingWriter& writer = record::this_writer();
  const std::size_t bytes = offsetof(record::Enqueue, sizes) + (8 * description.size_count);
  std::byte* place =
      call.queue != nullptr && call.queue->id != 0 ? record::reserve(writer, bytes) : nullptr;
  bool pushed = false;
  PendingCommands::Duties duties;
  if (place != nullptr) [[likely]] {
    Queue& queue = *call.queue;
    auto* entry = reinterpret_cast<record::Enqueue*>(place);
    entry->header = record::header(record::Type::enqueue, bytes, description.operation,
                                   description.is_blocking ? record::Enqueue::blocking : 0);
    entry->queue = queue.id;
    entry->begin = call.begin;
    entry->end = call.end;
    for (std::uint32_t index = 0; index < description.size_count; ++index) {
      entry->sizes[index] = description.sizes[index];
    }
    if (call.has_wait_list && !queue.has_wait_lists.load(std::memory_order_relaxed)) {
      queue.has_wait_lists = true;
    }
    if (call.shares_event) {
      next.clRetainEvent(call.event);
    }
    quietly([&] {
      duties = queue.pending.push(call.turn, !queue.out_of_order, [&](Pending& pending) {
        pending.event = call.event;
        pending.begin = call.begin;
        pending.queue = queue.id;
        pending.has_stamps = !description.is_replay || queue.replay_spans_work;
        entry->sequence = pending.sequence;
        record::commit(writer, bytes);
      });
      pushed = true;
    });
  }
  if (!pushed) [[unlikely]] {
    record::runtime->count_dropped(description.is_kernel ? 1 : 0, description.is_kernel ? 0 : 1);
    if (place != nullptr || !call.shares_event) {
      const OwnDriverCalls own_calls;
      next.clReleaseEvent(call.event);
    }
    return;
  }
  if (duties.must_list) [[unlikely]] {
    list_busy_queue(*call.queue);
  }
  if (description.is_blocking) {
    harvest_after_wait(*call.queue, {Occasion::wait, {&call.event, 1}});
  } else if (duties.must_harvest) [[unlikely]] {
    const base::UndisturbedScope undisturbed;
    call.queue->pending.harvest({Occasion::backlog});
  }
}

/// Where a type stands among a function's parameters.
template <class Wanted, class... Parameters>
constexpr std::size_t position_of() {
  constexpr std::array<bool, sizeof...(Parameters)> is_it{std::is_same_v<Wanted, Parameters>...};
  return static_cast<std::size_t>(std::ranges::find(is_it, true) - is_it.begin());
}

/// Calls `real`, with an event of our own if the program wants none, and records the command.
/// `describe(description, accepted, result)` fills in its Description. A call that maps returns the
/// address, and gives its error code through its last parameter.
template <class Describe, class Result, class... Parameters>
Result enqueue(cl_command_queue handle, Describe describe, Result (*real)(Parameters...),
               std::type_identity_t<Parameters>... arguments) {
  if (!record::is_recording()) [[unlikely]] {
    return real(arguments...);
  }
  constexpr std::size_t event_at = position_of<cl_event*, Parameters...>();
  std::tuple<Parameters...> passed{arguments...};
  cl_event own_event = nullptr;
  cl_event*& event = std::get<event_at>(passed);
  const bool shares_event = event != nullptr;
  event = shares_event ? event : &own_event;
  cl_int code = CL_SUCCESS;
  if constexpr (std::is_pointer_v<Result>) {
    cl_int*& code_out = std::get<cl_int*>(passed);
    code_out = code_out != nullptr ? code_out : &code;
  }

  Queue* queue = find_queue(handle);
  EnqueueCall call{queue, queue != nullptr ? queue->pending.turn() : 0, record::now()};
  const Result result = std::apply(real, passed);
  call.end = record::now();

  if constexpr (std::is_pointer_v<Result>) {
    code = *std::get<cl_int*>(passed);
  } else {
    code = result;
  }
  Description description;
  quietly([&] { describe(description, code == CL_SUCCESS, result); });
  if (code != CL_SUCCESS) [[unlikely]] {
    record_refusal(call, description);
    if (own_event != nullptr && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
      next.clReleaseEvent(own_event);  // it was enqueued, and failed while the call blocked
    }
    return result;
  }
  call.queue = queue != nullptr ? queue : find_or_add_queue(handle);
  call.event = *event;
  call.shares_event = shares_event;
  call.has_wait_list = std::get<event_at - 2>(passed) != 0;
  if (call.event != nullptr) [[likely]] {
    record_command(call, description);
  } else {
    record::runtime->count_dropped(description.is_kernel ? 1 : 0, description.is_kernel ? 0 : 1);
  }
  return result;
}

/// Text as a template argument.
template <std::size_t Size>
struct Text {
  constexpr Text(const char (&text)[Size]) { std::copy_n(text, Size, characters); }
  char characters[Size]{};
};

inline constexpr std::size_t never_blocks = 0;

/// Marks a way to count bytes as that of a call which maps or unmaps memory.
template <class CountBytes>
struct OfMapping : CountBytes {};
template <class CountBytes>
OfMapping(CountBytes) -> OfMapping<CountBytes>;

constexpr std::uint8_t flags_of(auto /*count_bytes*/) {
  return 0;
}
template <class CountBytes>
constexpr std::uint8_t flags_of(OfMapping<CountBytes> /*count_bytes*/) {
  return record::Operation::mapping;
}

/// A hook for a call that moves memory. `Real` has `static auto get()`, the function to call;
/// parameter `BlockingAt` is its blocking flag; `Bytes(result, arguments...)` counts what it moved.
template <class Real, Text Call, Text Name, model::Direction Way, std::size_t BlockingAt,
          auto Bytes, class Function = decltype(Real::get())>
struct Transfer;

template <class Real, Text Call, Text Name, model::Direction Way, std::size_t BlockingAt,
          auto Bytes, class Result, class... Parameters>
struct Transfer<Real, Call, Name, Way, BlockingAt, Bytes,
                Result (*)(cl_command_queue, Parameters...)> {
  static Result hook(cl_command_queue queue, Parameters... arguments) {
    const auto describe = [&](Description& description, bool accepted, Result result) {
      static const record::Id operation = define_operation(
          model::Kind::transfer, Name.characters, Call.characters, Way, 0, flags_of(Bytes));
      const std::tuple all{queue, arguments...};
      description.operation = operation;
      description.size_count = 1;
      description.sizes[0] = accepted ? Bytes(result, all) : 0;
      if constexpr (BlockingAt != never_blocks) {
        description.is_blocking = std::get<BlockingAt>(all) != CL_FALSE;
      }
    };
    return enqueue(queue, describe, Real::get(), queue, arguments...);
  }
};

// Ways to count a transfer's bytes, by the positions of the call's parameters.

template <std::size_t SizeAt>
inline constexpr auto bytes_at =
    [](auto /*result*/, const auto& all) -> std::uint64_t { return std::get<SizeAt>(all); };

/// Of a call that maps the address in parameter `AddressAt`; notes them for the unmapping.
template <std::size_t AddressAt, std::size_t SizeAt>
inline constexpr auto mapped_at = OfMapping{[](auto /*result*/, const auto& all) -> std::uint64_t {
  note_mapping(std::get<AddressAt>(all), std::get<SizeAt>(all));
  return std::get<SizeAt>(all);
}};

template <std::size_t AddressAt>
inline constexpr auto unmapped_at =
    OfMapping{[](auto /*result*/, const auto& all) -> std::uint64_t {
      return take_mapping(std::get<AddressAt>(all));
    }};

}  // namespace kernlap::opencl_agent
