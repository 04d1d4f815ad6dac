#include "backends/nvtx/agent/payloads.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "backends/nvtx/agent/texts.hpp"

namespace kernlap::nvtx_agent {
namespace {

using abi::SchemaEntry;

template <class Value>
Value read_unaligned(const void* place) {
  Value value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

/// One of NVTX's predefined types of entry, or a registered schema that is used as one.
struct EntryType {
  enum class Sort : std::uint8_t { other, number, string, string_handle };

  std::uint64_t id = 0;
  std::size_t bytes = 0;  ///< of a string, those of one unit; 0 if unknown
  std::size_t alignment = 1;
  Sort sort = Sort::other;
  double (*read_number)(const void*) = nullptr;
};
using Sort = EntryType::Sort;

template <class Number>
constexpr EntryType number_type(std::uint64_t id) {
  return {id, sizeof(Number), alignof(Number), Sort::number,
          [](const void* place) { return static_cast<double>(read_unaligned<Number>(place)); }};
}

constexpr EntryType sized_type(std::uint64_t id, std::size_t bytes, Sort sort = Sort::other) {
  return {id, bytes, bytes, sort};
}

constexpr std::array predefined_types = {
    number_type<char>(1),
    number_type<unsigned char>(2),
    number_type<short>(3),
    number_type<unsigned short>(4),
    number_type<int>(5),
    number_type<unsigned>(6),
    number_type<long>(7),
    number_type<unsigned long>(8),
    number_type<long long>(9),
    number_type<unsigned long long>(10),
    number_type<std::int8_t>(11),
    number_type<std::uint8_t>(12),
    number_type<std::int16_t>(13),
    number_type<std::uint16_t>(14),
    number_type<std::int32_t>(15),
    number_type<std::uint32_t>(16),
    number_type<std::int64_t>(17),
    number_type<std::uint64_t>(18),
    number_type<float>(19),
    number_type<double>(20),
    number_type<long double>(21),
    number_type<std::size_t>(22),
    sized_type(23, sizeof(void*)),    // an address
    sized_type(24, sizeof(wchar_t)),  // single characters, down to 27
    sized_type(25, 1),
    sized_type(26, 2),
    sized_type(27, 4),
    sized_type(32, 1),   // a raw byte
    sized_type(33, 16),  // integers of 128 bits
    sized_type(34, 16),
    sized_type(42, 2),  // a float of 16 bits
    number_type<float>(43),
    number_type<double>(44),
    sized_type(45, 16),  // a float of 128 bits
    sized_type(50, 2),   // bfloat16
    sized_type(52, 4),   // TF32
    sized_type(68, 4),   // a category
    sized_type(69, 4),   // a colour
    sized_type(70, 8),   // a scope
    sized_type(71, 4),   // ids of processes and threads, down to 74
    sized_type(72, 8),
    sized_type(73, 4),
    sized_type(74, 8),
    sized_type(75, 1, Sort::string),
    sized_type(76, 1, Sort::string),
    sized_type(77, 2, Sort::string),
    sized_type(78, 4, Sort::string),
    sized_type(80, sizeof(void*), Sort::string_handle),
};

EntryType predefined_type(std::uint64_t id) {
  const auto found = std::ranges::find(predefined_types, id, &EntryType::id);
  return found != predefined_types.end() ? *found : EntryType{};
}

/// Where a payload holds one value.
struct Field {
  EntryType type;
  std::size_t offset = 0;
  bool is_pointer = false;            ///< the payload holds only the value's address
  std::size_t most_units = SIZE_MAX;  ///< of a string
};

struct Schema {
  const std::string* name = nullptr;
  std::optional<Field> message;
  std::optional<Field> number;
  EntryType as_entry;
};

struct SchemaRegistry {
  std::map<std::pair<const void*, std::uint64_t>, Schema> schemas;  ///< by domain and id
  std::uint64_t next_id = abi::first_dynamic_id;
};

SchemaRegistry& schema_registry() {
  static auto& registry = *new SchemaRegistry;
  return registry;
}

std::uint64_t add_schema(const void* domain, std::uint64_t chosen_id, const Schema& schema) {
  SchemaRegistry& registry = schema_registry();
  const std::lock_guard lock(registry_mutex());
  const std::uint64_t id = chosen_id != 0 ? chosen_id : registry.next_id++;
  registry.schemas[{domain, id}] = schema;
  return id;
}

/// A predefined type reads as a schema of one entry, and an unknown id as one of none.
Schema find_schema(const void* domain, std::uint64_t id) {
  if (const EntryType type = predefined_type(id); type.id != 0) {
    Schema single{.as_entry = type};
    if (type.sort == Sort::number) {
      single.number = Field{type};
    } else if (type.sort != Sort::other) {
      single.message = Field{type};
    }
    return single;
  }
  const SchemaRegistry& registry = schema_registry();
  const std::lock_guard lock(registry_mutex());
  const auto found = registry.schemas.find({domain, id});
  return found != registry.schemas.end() ? found->second : Schema{};
}

/// A string with no word of its length is a plain `char*`.
bool holds_address(const SchemaEntry& entry, const EntryType& type) {
  const bool has_length = (entry.flags & SchemaEntry::array_mask) != 0 || entry.length != 0;
  return (entry.flags & SchemaEntry::pointer) != 0 || (type.sort == Sort::string && !has_length);
}

/// The room that an entry takes in its payload; 0 if it is unknown, or differs between payloads.
std::size_t bytes_of(const SchemaEntry& entry, const EntryType& type) {
  const std::uint64_t array = entry.flags & SchemaEntry::array_mask;
  if (holds_address(entry, type)) {
    return sizeof(void*);
  }
  if ((entry.flags & SchemaEntry::offset_of_data) != 0) {
    return 0;
  }
  if (array == SchemaEntry::fixed_array || (array == 0 && type.sort == Sort::string)) {
    return type.bytes * entry.length;
  }
  return array == 0 ? type.bytes : 0;
}

void note_entry(Schema& schema, const SchemaEntry& entry, Field field) {
  if ((entry.flags & SchemaEntry::offset_of_data) != 0) {
    return;
  }
  const std::uint64_t array = entry.flags & SchemaEntry::array_mask;
  const std::uint64_t role = entry.flags & SchemaEntry::role_mask;
  const Sort sort = field.type.sort;
  const bool is_text = (sort == Sort::string && array <= SchemaEntry::zero_terminated) ||
                       (sort == Sort::string_handle && array == 0);
  if (role == SchemaEntry::message && is_text && !schema.message) {
    field.most_units = entry.length != 0 ? entry.length : SIZE_MAX;
    schema.message = field;
  }
  const bool is_shown = (entry.flags & SchemaEntry::hidden) == 0;
  if (sort == Sort::number && role == 0 && array == 0 && is_shown && !field.is_pointer &&
      !schema.number) {
    schema.number = field;
  }
}

std::size_t round_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Lays the entries out as a C compiler would, except where they give their own offsets.
void lay_out(Schema& schema, const void* domain, std::span<const SchemaEntry> entries,
             std::size_t packing) {
  std::optional<std::size_t> end = 0;  // unknown after an entry of unknown size
  for (const SchemaEntry& entry : entries) {
    const EntryType type = find_schema(domain, entry.type).as_entry;
    const bool is_pointer = holds_address(entry, type);
    const std::size_t alignment = std::min(is_pointer ? alignof(void*) : type.alignment, packing);
    schema.as_entry.alignment = std::max(schema.as_entry.alignment, alignment);
    if (entry.offset == 0 && !end) {
      continue;
    }
    const std::size_t offset = entry.offset != 0 ? entry.offset : round_up(*end, alignment);
    note_entry(schema, entry, {type, offset, is_pointer});
    const std::size_t bytes = bytes_of(entry, type);
    end = bytes != 0 ? std::optional(offset + bytes) : std::nullopt;
  }
  schema.as_entry.bytes = round_up(end.value_or(0), schema.as_entry.alignment);
}

/// Null if the payload is too short to hold the field.
const void* find_value(const Field& field, const abi::Payload& payload) {
  const std::size_t bytes = field.is_pointer ? sizeof(void*) : field.type.bytes;
  if (payload.data == nullptr || field.offset > payload.bytes ||
      bytes > payload.bytes - field.offset) {
    return nullptr;
  }
  const void* place = static_cast<const char*>(payload.data) + field.offset;
  return field.is_pointer ? read_unaligned<const void*>(place) : place;
}

std::string read_text(const Field& field, const abi::Payload& payload) {
  const void* value = find_value(field, payload);
  if (value == nullptr) {
    return {};
  }
  if (field.type.sort == Sort::string_handle) {
    return std::string(text_of_handle(read_unaligned<const void*>(value)));
  }
  const std::size_t units_left =
      field.is_pointer ? SIZE_MAX : (payload.bytes - field.offset) / field.type.bytes;
  return to_utf8(value, field.type.bytes, std::min(field.most_units, units_left));
}

}  // namespace

std::uint64_t register_schema(const void* domain, const abi::SchemaAttributes* attributes) {
  using Attributes = abi::SchemaAttributes;
  if (attributes == nullptr) {
    return 0;
  }
  const auto has = [&](std::uint64_t field) { return (attributes->fields & field) != 0; };
  Schema schema;
  if (has(Attributes::has_name)) {
    schema.name = keep(std::string(text_of(attributes->name)));
  }
  const bool is_struct = attributes->layout == Attributes::static_layout ||
                         attributes->layout == Attributes::dynamic_layout;
  if (is_struct && attributes->entries != nullptr) {
    const bool is_packed = has(Attributes::has_packing) && attributes->packing != 0;
    lay_out(schema, domain, {attributes->entries, attributes->entry_count},
            is_packed ? attributes->packing : SIZE_MAX);
  }
  if (attributes->layout == Attributes::static_layout && has(Attributes::has_static_bytes)) {
    schema.as_entry.bytes = attributes->static_bytes;
  }
  return add_schema(domain, has(Attributes::has_id) ? attributes->id : 0, schema);
}

std::uint64_t register_enum(const void* domain, const abi::EnumAttributes* attributes) {
  if (attributes == nullptr) {
    return 0;
  }
  Schema schema;
  if ((attributes->fields & abi::EnumAttributes::has_bytes) != 0 && attributes->bytes != 0) {
    schema.as_entry = sized_type(0, attributes->bytes);
  }
  const bool has_id = (attributes->fields & abi::EnumAttributes::has_id) != 0;
  return add_schema(domain, has_id ? attributes->id : 0, schema);
}

std::string message_in(const void* domain, std::span<const abi::Payload> payloads) {
  std::string_view schema_name;
  for (const abi::Payload& payload : payloads) {
    const Schema schema = find_schema(domain, payload.schema);
    if (schema.message) {
      if (std::string message = read_text(*schema.message, payload); !message.empty()) {
        return message;
      }
    }
    if (schema_name.empty()) {
      schema_name = text_of_handle(schema.name);
    }
  }
  return std::string(schema_name);
}

std::optional<double> number_in(const void* domain, std::span<const abi::Payload> payloads) {
  for (const abi::Payload& payload : payloads) {
    if (const std::optional<Field> field = find_schema(domain, payload.schema).number) {
      if (const void* value = find_value(*field, payload)) {
        return field->type.read_number(value);
      }
    }
  }
  return std::nullopt;
}

}  // namespace kernlap::nvtx_agent
