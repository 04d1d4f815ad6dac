// The one path that every recorded command takes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>

#include "backends/opencl/agent/dependencies.hpp"
#include "backends/opencl/agent/poller.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::opencl_agent {

/// What a hook says of its command. A hook reads through the program's pointers only if the driver
/// has accepted the call.
struct Description {
  record::Id operation = 0;
  bool is_kernel = false;
  bool is_blocking = false;
  bool is_replay = false;
  std::uint32_t size_count = 0;
  record::Sizes sizes{};
};

/// One enqueue call, from just before the driver is called.
struct EnqueueCall {
  Queue* queue;
  std::uint32_t turn;
  WaitList wait_list;
  Ticks begin;
  Ticks end = no_ticks;
  cl_event event = nullptr;
  bool shares_event = false;  ///< the program asked for it too
};

// These are off the usual path. They take plain values, so that on that path an EnqueueCall and a
// Description can stay in registers.

void record_refusal(const Queue* queue, record::Id operation, bool is_kernel, Ticks begin,
                    Ticks end);
void harvest_after_blocking_call(Queue& queue, cl_event event);
void harvest_backlog(Queue& queue);
/// For a command that cannot be recorded. `holds_event` says that the layer has a reference to it.
void drop_command(cl_event event, bool is_kernel, bool holds_event);

[[gnu::always_inline]] inline void record_command(const EnqueueCall& call,
                                                  const Description& description) {
  const record::Id stack = record::take_stack(description.operation);
  record::RingWriter& writer = record::this_writer();
  const std::size_t bytes = record::call_record_bytes(description.size_count);
  std::byte* place =
      call.queue != nullptr && call.queue->id != 0 ? record::reserve(writer, bytes) : nullptr;
  if (place == nullptr) [[unlikely]] {
    return drop_command(call.event, description.is_kernel, !call.shares_event);
  }
  Queue& queue = *call.queue;
  if (call.shares_event) {
    next.clRetainEvent(call.event);
  }
  CallId id = 0;
  PendingCommands::Duties duties;
  capture::without_throwing([&] {
    // The call is committed before any harvest can see the command, and so before its work. It is
    // also written under the lock, as taking that would otherwise wait for these stores to the
    // ring.
    const auto announce = [&](CallId given_id) {
      id = given_id;
      record::put_call(place, {.backend = backend,
                               .operation = description.operation,
                               .id = id,
                               .begin = call.begin,
                               .end = call.end,
                               .owns = record::OwnedWork::as_described,
                               .flags = description.is_blocking ? record::CallRecord::blocking
                                                                : std::uint16_t{0},
                               .queue = queue.id,
                               .sizes = {description.sizes.data(), description.size_count},
                               .stack = stack});
      record::commit(writer, bytes);
    };
    const bool has_stamps = !description.is_replay || queue.replay_spans_work;
    duties = queue.pending.push(call.turn,
                                {.event = call.event,
                                 .begin = call.begin,
                                 .in_order = !queue.out_of_order,
                                 .has_stamps = has_stamps},
                                announce);
  });
  if (id == 0) [[unlikely]] {
    return drop_command(call.event, description.is_kernel, true);
  }
  if ((call.wait_list.count | queue.holding_point.load(std::memory_order_relaxed)) != 0)
      [[unlikely]] {
    record_dependencies_of_command(queue, id, call.wait_list, call.end);
  }
  if (call.shares_event) {
    note_event(call.event, id);
  }
  if (duties.must_list) [[unlikely]] {
    list_busy_queue(queue);
  }
  if (description.is_blocking) {
    harvest_after_blocking_call(queue, call.event);
  } else if (duties.must_harvest) [[unlikely]] {
    harvest_backlog(queue);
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

  WaitList wait_list{std::get<event_at - 2>(passed), std::get<event_at - 1>(passed)};
  if (wait_list.count != 0) [[unlikely]] {
    wait_list.keep_from_being_overwritten(event);
  }

  Queue* queue = find_queue(handle);
  EnqueueCall call{queue, queue != nullptr ? queue->pending.turn() : 0, wait_list, record::now()};
  const Result result = std::apply(real, passed);
  call.end = record::now();

  if constexpr (std::is_pointer_v<Result>) {
    code = *std::get<cl_int*>(passed);
  } else {
    code = result;
  }
  Description description;
  capture::without_throwing([&] { describe(description, code == CL_SUCCESS, result); });
  if (code != CL_SUCCESS) [[unlikely]] {
    record_refusal(queue, description.operation, description.is_kernel, call.begin, call.end);
    if (own_event != nullptr && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
      next.clReleaseEvent(own_event);  // it was enqueued, and failed while the call blocked
    }
    return result;
  }
  call.queue = queue != nullptr ? queue : find_or_add_queue(handle);
  call.event = *event;
  call.shares_event = shares_event;
  if (call.event != nullptr) [[likely]] {
    record_command(call, description);
  } else {
    drop_command(nullptr, description.is_kernel, false);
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
