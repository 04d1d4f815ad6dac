// Structs as protobuf messages. A struct takes part by having a specialisation of Fields, whose
// `list(value, field)` calls `field(number, member)` for each member; that one list serves both
// writing and reading. Readers skip numbers that they don't know.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "klap/limits.hpp"
#include "klap/malformed.hpp"
#include "klap/site_fields.hpp"

namespace kernlap::klap::message {

template <class Struct>
struct Fields;

template <class>
inline constexpr bool is_vector = false;
template <class Element>
inline constexpr bool is_vector<std::vector<Element>> = true;
template <class>
inline constexpr bool is_optional = false;
template <class Element>
inline constexpr bool is_optional<std::optional<Element>> = true;

template <class Struct>
std::string encode(const Struct& value);
template <class Struct>
void decode(protozero::pbf_reader reader, Struct& value);

template <class Value>
void put(protozero::pbf_writer& writer, std::uint32_t number, const Value& value) {
  if constexpr (is_vector<Value>) {
    for (std::size_t index = 0; index < value.size() && index < max_list_entries; ++index) {
      put(writer, number, value[index]);
    }
  } else if constexpr (is_optional<Value>) {
    if (value) {
      put(writer, number, *value);
    }
  } else if constexpr (std::is_same_v<Value, std::string>) {
    writer.add_bytes(number, value.data(), std::min(value.size(), max_name_bytes));
  } else if constexpr (std::is_same_v<Value, double>) {
    writer.add_double(number, value);
  } else if constexpr (std::is_same_v<Value, std::int64_t>) {
    writer.add_sint64(number, value);
  } else if constexpr (std::is_class_v<Value>) {
    writer.add_message(number, encode(value));
  } else {
    writer.add_uint64(number, static_cast<std::uint64_t>(value));
  }
}

inline void expect(const protozero::pbf_reader& reader, protozero::pbf_wire_type type) {
  if (reader.wire_type() != type) {
    throw Malformed(fmt::format("field {} of a message has the wrong type", reader.tag()));
  }
}

template <class Value>
void get(protozero::pbf_reader& reader, Value& value) {
  using protozero::pbf_wire_type;
  if constexpr (is_vector<Value>) {
    if (value.size() == max_list_entries) {
      throw Malformed(fmt::format("a list is over the limit of {} entries", max_list_entries));
    }
    get(reader, value.emplace_back());
  } else if constexpr (is_optional<Value>) {
    get(reader, value.emplace());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    expect(reader, pbf_wire_type::length_delimited);
    const protozero::data_view view = reader.get_view();
    if (view.size() > max_name_bytes) {
      throw Malformed(fmt::format("a name is over the limit of {} bytes", max_name_bytes));
    }
    value.assign(view.data(), view.size());
  } else if constexpr (std::is_same_v<Value, double>) {
    expect(reader, pbf_wire_type::fixed64);
    value = reader.get_double();
  } else if constexpr (std::is_same_v<Value, std::int64_t>) {
    expect(reader, pbf_wire_type::varint);
    value = reader.get_sint64();
  } else if constexpr (std::is_class_v<Value>) {
    expect(reader, pbf_wire_type::length_delimited);
    decode(reader.get_message(), value);
  } else {
    expect(reader, pbf_wire_type::varint);
    value = static_cast<Value>(reader.get_uint64());
  }
}

template <class Struct>
std::string encode(const Struct& value) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  Fields<Struct>::list(
      value, [&](std::uint32_t number, const auto& member) { put(writer, number, member); });
  return bytes;
}

template <class Struct>
void decode(protozero::pbf_reader reader, Struct& value) {
  while (reader.next()) {
    const std::uint32_t found = reader.tag();
    bool known = false;
    Fields<Struct>::list(value, [&](std::uint32_t number, auto& member) {
      if (number == found) {
        get(reader, member);
        known = true;
      }
    });
    if (!known) {
      reader.skip();
    }
  }
}

/// Calls `field` with the members, numbered from 1 in the order given: append, never reorder.
template <class Field, class... Members>
void in_order(Field& field, Members&... members) {
  std::uint32_t number = 0;
  (field(++number, members), ...);
}

template <>
struct Fields<model::Site> {
  static void list(auto& it, auto field) {
    std::uint32_t number = 0;
    for_each_site_field(it, [&](auto& member) { field(++number, member); });
  }
};

/// Runs `decode`, and turns the parser's complaints into Malformed.
void as_malformed(auto decode) {
  try {
    decode();
  } catch (const protozero::exception& error) {
    throw Malformed(fmt::format("a message cannot be parsed ({})", error.what()));
  }
}

}  // namespace kernlap::klap::message
