// A CUPTI client that writes down what the real library does, as evidence to hold the stand-in
// against: the order of its callbacks, and the raw bytes of its buffers. CUPTI_LOG names the file,
// to which the process's id is added. Each line is one event, with tabs between its fields:
//   ns thread version  NUMBER
//   ns thread call     DOMAIN ID [enter|exit FUNCTION CORRELATION KERNEL]
//   ns thread request
//   ns thread buffer   VALID_BYTES
//   ns thread record   KIND HEXADECIMAL_BYTES [KERNEL]
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "backends/cuda/agent/agent.hpp"
#include "backends/cuda/cupti_search.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

std::FILE* log_file = nullptr;

/// Calls and records each get this much, so that the evidence stays small.
constexpr std::int64_t bytes_for_each_sort = 1 << 20;
constinit std::atomic<std::int64_t> room_for_calls = bytes_for_each_sort;
constinit std::atomic<std::int64_t> room_for_records = bytes_for_each_sort;

void write_line(std::atomic<std::int64_t>& room, const std::string& fields) {
  if (room > 0) {
    std::uint64_t ns = 0;
    api.read_clock(&ns);
    room -= std::fprintf(log_file, "%lu\t%ld\t%s\n", ns, base::thread_id(), fields.c_str());
  }
}

void log_callback(void* /*unused*/, cupti::Domain domain, cupti::CallbackId id, const void* data) {
  std::string fields =
      "call\t" + std::to_string(static_cast<int>(domain)) + '\t' + std::to_string(id);
  if (domain == cupti::Domain::driver_api) {
    const auto& call = *static_cast<const cupti::CallData*>(data);
    const std::string name = call.function_name != nullptr ? call.function_name : "";
    const bool names_a_kernel = name.starts_with("cuLaunchKernel") && call.kernel_name != nullptr;
    fields += (call.site == cupti::CallSite::enter ? "\tenter\t" : "\texit\t") + name + '\t' +
              std::to_string(call.correlation) + '\t' + (names_a_kernel ? call.kernel_name : "");
  }
  write_line(room_for_calls, fields);
}

void log_request(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *bytes = buffer_bytes;
  *max_records = 0;
  write_line(room_for_calls, "request");
}

void log_record(const cupti::Record& record, const std::uint8_t* end) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string fields = "record\t" + std::to_string(static_cast<int>(record.kind)) + '\t';
  for (const auto* byte = reinterpret_cast<const std::uint8_t*>(&record); byte != end; ++byte) {
    fields.append({digits[*byte / 16], digits[*byte % 16]});
  }
  if (record.kind == cupti::RecordKind::concurrent_kernel) {
    const char* name = reinterpret_cast<const cupti::KernelRecord&>(record).name;
    fields.append("\t").append(name != nullptr ? name : "");
  }
  write_line(room_for_records, fields);
}

void log_buffer(cupti::Context /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                std::size_t /*bytes*/, std::size_t valid_bytes) {
  write_line(room_for_records, "buffer\t" + std::to_string(valid_bytes));
  cupti::Record* next = nullptr;
  bool has_next = api.next_record(buffer, valid_bytes, &next) == cupti::Result::success;
  while (has_next && room_for_records > 0) {
    const cupti::Record* current = next;
    has_next = api.next_record(buffer, valid_bytes, &next) == cupti::Result::success;
    log_record(*current, has_next ? reinterpret_cast<std::uint8_t*>(next) : buffer + valid_bytes);
  }
  std::free(buffer);
}

void watch_calls(cupti::Subscriber subscriber) {
  for (cupti::CallbackId id = 1; id < 2048; ++id) {
    const char* text = nullptr;
    api.callback_name(cupti::Domain::driver_api, id, &text);
    const std::string_view name = text != nullptr ? text : "";
    for (const char* part :
         {"Launch", "Memcpy", "Memset", "Synchronize", "Load", "BeginCapture", "EndCapture"}) {
      if (name.find(part) != std::string_view::npos) {
        api.enable_callback(1, subscriber, cupti::Domain::driver_api, id);
      }
    }
  }
  for (const cupti::CallbackId id : {cupti::context_created, cupti::context_destroy_starting}) {
    api.enable_callback(1, subscriber, cupti::Domain::resource, id);
  }
  for (const cupti::CallbackId id : {cupti::state_fatal_error, cupti::state_warning}) {
    api.enable_callback(1, subscriber, cupti::Domain::state, id);
  }
}

bool start_logging() {
  const FoundCupti found = find_cupti();
  const std::string path = base::variable("CUPTI_LOG") + '.' + std::to_string(getpid());
  log_file = found.is_usable ? std::fopen(path.c_str(), "we") : nullptr;
  api = found.functions;
  cupti::Subscriber subscriber = nullptr;
  if (log_file == nullptr ||
      api.subscribe(&subscriber, log_callback, nullptr) != cupti::Result::success) {
    return false;
  }
  write_line(room_for_calls, "version\t" + std::to_string(found.version));
  watch_calls(subscriber);
  api.register_buffers(log_request, log_buffer);
  api.enable_records(cupti::RecordKind::concurrent_kernel);
  for (const cupti::RecordKind kind : other_record_kinds) {
    api.enable_records(kind);
  }
  std::atexit([] { api.flush(cupti::forced_flush); });
  return true;
}

}  // namespace
}  // namespace kernlap::cuda_agent

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  return kernlap::cuda_agent::start_logging() ? 1 : 0;
}
