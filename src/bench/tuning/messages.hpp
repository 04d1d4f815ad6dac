// What the search and its workers say to each other, as JSON. A worker answers each request with a
// Fault, and if that is empty, with the reply that the request's action names.
#pragma once

#include <nlohmann/json.hpp>

#include "base/worker_process.hpp"
#include "bench/tuning/variant.hpp"
#include "bench/tuning/worker.hpp"

namespace kernlap::bench::tuning {

struct Request {
  enum class Action {
    describe,    ///< DeviceFacts
    build,       ///< BuiltVariant
    first_call,  ///< FirstCallReply, and then the bytes of each output as a message of their own
    sample,      ///< Sample
    forget,      ///< frees every variant, and has no answer at all
  };

  Action action = Action::describe;
  Point point;
  std::uint64_t calls = 1;
};

struct OutputHeader {
  std::string name;
  std::string type;
  std::size_t changed_elements = 0;
};

struct FirstCallReply {
  double host_ns = 0;
  std::vector<OutputHeader> outputs;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, action, point, calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, cause, message, log)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceFacts, device_count, name, driver, is_cpu, resolution_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuiltVariant, kernel, local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputHeader, name, type, changed_elements)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FirstCallReply, host_ns, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, ns, host_ns, uses_markers)

/// A compiler's log may hold bytes that are no UTF-8.
inline std::string one_line(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

inline void send_json(const base::Channel& channel, const nlohmann::json& json) {
  const std::string text = one_line(json);
  channel.send(std::as_bytes(std::span(text)));
}

inline nlohmann::json parse_message(const std::vector<std::byte>& message) {
  const auto* text = reinterpret_cast<const char*>(message.data());
  return nlohmann::json::parse(text, text + message.size());
}

/// Answers requests until the parent is gone. It is the whole life of a worker process.
void serve_requests(const WorkerSetup& setup, const base::Channel& parent);

}  // namespace kernlap::bench::tuning
