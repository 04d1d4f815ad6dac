// The binary interface of NVTX's extensions, as far as the agent uses it. It is declared here since
// CUDA 12 has no such header, while the profiled program brings an NVTX of its own that may be
// newer. The tests build their program with NVIDIA's header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlap::nvtx_agent::abi {

struct Segment {
  std::size_t id;
  std::size_t slot_count;
  std::intptr_t* slots;
};

/// What NVTX passes to InitializeInjectionNvtxExtension. More fields follow.
struct Module {
  static constexpr std::uint16_t payloads = 2;
  static constexpr std::uint16_t counters = 4;

  std::uint16_t nvtx_version;
  std::uint16_t bytes;
  std::uint16_t id;
  std::uint16_t compatibility;  ///< the major version is in the high byte
  std::size_t segment_count;
  Segment* segments;
};

/// The functions of the payload extension.
enum class Slot : std::uint8_t {
  register_schema = 0,
  register_enum = 1,
  mark = 2,
  push = 3,
  pop = 4,
  start = 5,
  end = 6,
  submit_event = 16,
  submit_events = 17,
};

/// The `payloadType` of an event whose payload is the address of `reserved0` Payloads.
inline constexpr auto extended_payload = static_cast<std::int32_t>(0xdfbd0009);

struct Payload {
  std::uint64_t schema;  ///< a registered schema, or the type of a single entry
  std::size_t bytes;     ///< SIZE_MAX if the program does not say
  const void* data;
};

struct SchemaEntry {
  static constexpr std::uint64_t pointer = 1 << 1;
  static constexpr std::uint64_t offset_of_data = 3 << 2;
  static constexpr std::uint64_t array_mask = 7 << 4;
  static constexpr std::uint64_t fixed_array = 1 << 4;
  static constexpr std::uint64_t zero_terminated = 2 << 4;
  static constexpr std::uint64_t hidden = 1 << 9;
  static constexpr std::uint64_t role_mask = 3 << 10;
  static constexpr std::uint64_t message = 1 << 10;

  std::uint64_t flags;
  std::uint64_t type;
  const char* name;
  const char* description;
  std::uint64_t length;  ///< of an array or a string
  std::uint64_t offset;  ///< 0 also where it follows from the entries before
  const void* semantics;
  const void* reserved;
};

struct SchemaAttributes {
  static constexpr std::uint64_t has_name = 1 << 1;
  static constexpr std::uint64_t has_static_bytes = 1 << 6;
  static constexpr std::uint64_t has_packing = 1 << 7;
  static constexpr std::uint64_t has_id = 1 << 8;
  static constexpr std::uint64_t static_layout = 1;
  static constexpr std::uint64_t dynamic_layout = 2;  ///< the higher ones are unions

  std::uint64_t fields;
  const char* name;
  std::uint64_t layout;
  std::uint64_t flags;
  const SchemaEntry* entries;
  std::size_t entry_count;
  std::size_t static_bytes;
  std::size_t packing;
  std::uint64_t id;
};

struct EnumAttributes {
  static constexpr std::uint64_t has_bytes = 1 << 4;
  static constexpr std::uint64_t has_id = 1 << 5;

  std::uint64_t fields;
  const char* name;
  const void* entries;
  std::size_t entry_count;
  std::size_t bytes;
  std::uint64_t id;
};

/// Schemas without an id of the program's own choice get theirs from here on.
inline constexpr std::uint64_t first_dynamic_id = std::uint64_t{1} << 32;

}  // namespace kernlap::nvtx_agent::abi
