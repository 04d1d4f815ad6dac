// What the parts of the CUDA agent share. No lock of the agent's is held while CUPTI or the driver
// is called, and the driver is never called from inside one of CUPTI's callbacks.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backends/cuda/agent/cupti_api.hpp"
#include "capture/shield.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::cuda_agent {

using record::CallId;
using record::no_ticks;
using record::Ticks;

/// Filled in once, before CUPTI is told of any callback.
inline constinit cupti::Functions api{};

/// The definition of this back end, from the moment that the driver has started the agent.
inline constinit record::Id backend = 0;

/// What is recorded beside kernels.
inline constexpr std::array other_record_kinds{
    cupti::RecordKind::copy,   cupti::RecordKind::peer_copy,   cupti::RecordKind::fill,
    cupti::RecordKind::memory, cupti::RecordKind::compilation, cupti::RecordKind::overhead};

/// CUPTI hands over no buffer that has an unfinished record, so a small one is sooner safe. The
/// odd size tells the agent's buffers from those of a client that registered before it.
inline constexpr std::size_t buffer_bytes = (256 << 10) - 184;

/// Set if the user has asked for the times at which kernels were queued and submitted.
inline constinit std::atomic<bool> has_latency_stamps = false;
/// Set if the program had been using CUDA before the agent took CUPTI.
inline constinit std::atomic<bool> has_attached_late = false;
/// Set for the last flush, which also gives what has not ended.
inline constinit std::atomic<bool> is_exiting = false;

/// Set while the agent itself calls the driver, so that the call is not taken for the program's.
KERNLAP_FAST_THREAD_LOCAL inline bool is_own_call = false;

/// The code of the warnings that say that CUPTI's records were lost.
inline constexpr const char* records_dropped = "cuda_records_dropped";

/// The id of the call that CUPTI has given this correlation. CUPTI counts in 32 bits, which a long
/// run exhausts, so the id is the number nearest to a recent one that ends in those bits.
inline CallId call_id(std::uint32_t correlation) {
  static constinit std::atomic<CallId> recent_id = 0;
  const CallId recent = recent_id.load(std::memory_order_relaxed);
  const auto ahead = static_cast<std::int32_t>(correlation - static_cast<std::uint32_t>(recent));
  const CallId id = recent != 0 ? recent + static_cast<CallId>(std::int64_t{ahead}) : correlation;
  // Threads share `recent_id`, so it is seldom written.
  if (ahead > (1 << 20) || recent == 0) [[unlikely]] {
    recent_id.store(id, std::memory_order_relaxed);
  }
  return id;
}

inline record::Id define_operation(model::Kind kind, std::string_view name, record::Id call = 0,
                                   model::Direction direction = model::Direction::none,
                                   std::uint8_t flags = 0) {
  return record::define(
      record::Operation{kind, direction, flags, backend, record::define_name(name), call});
}

// api_calls.cpp: the program's calls, on its own threads.
void on_callback(void* unused, cupti::Domain domain, cupti::CallbackId id,
                 const void* data) noexcept;
void enable_callbacks(cupti::Subscriber subscriber);
bool is_capturing_a_graph();

// activities.cpp: what the devices did, on whichever thread CUPTI hands it over.
void provide_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) noexcept;
void read_buffer(cupti::Context context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t bytes, std::size_t valid_bytes) noexcept;

// clock.cpp
/// The monotonic clock minus CUPTI's. Nothing if another client has given CUPTI a clock of its own.
std::optional<std::int64_t> measure_clock_offset();

// devices.cpp: devices and contexts.
/// Asks the driver about its devices, once it has any. Not for use inside a callback.
void describe_devices();
/// The queue that stands for a stream. It may wait briefly for describe_devices.
record::Id define_queue(std::uint32_t device, std::uint32_t context, std::uint32_t stream);
/// The definition of a context's device, or 0. It may wait as define_queue does.
record::Id device_of(cupti::Context context);
void add_context(cupti::Context context);
void remove_context(cupti::Context context);
std::size_t count_contexts();
/// Waits for the work of every known context. Not for use inside a callback.
void wait_for_all_contexts();

// flushing.cpp: asking CUPTI for its buffers.
/// Starts to flush at regular times and at the exit.
void start_flushing();
/// Makes the flush thread take its next turn now.
void wake_flush_thread();
/// Takes the buffers whose records are all complete. It never waits for a device.
void flush_finished_buffers();
/// A record::Flusher.
void flush_on_request(Ticks from, Ticks to);

}  // namespace kernlap::cuda_agent
