// Finds an event's name and number in its payloads, by the schemas that the program has registered.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "backends/nvtx/agent/extension_abi.hpp"

namespace kernlap::nvtx_agent {

/// These return the id by which payloads and other schemas of the domain name the new one.
std::uint64_t register_schema(const void* domain, const abi::SchemaAttributes* attributes);
std::uint64_t register_enum(const void* domain, const abi::EnumAttributes* attributes);

/// The entry that is marked as the message; without one, the name of a schema. May be empty.
std::string message_in(const void* domain, std::span<const abi::Payload> payloads);
/// The first entry that is a plain number.
std::optional<double> number_in(const void* domain, std::span<const abi::Payload> payloads);

}  // namespace kernlap::nvtx_agent
