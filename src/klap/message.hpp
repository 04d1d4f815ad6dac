// Writes and reads structs as the protobuf messages of klap.proto. A struct takes part by having a
// specialisation of Fields, with the `name` of its message and a function `list(value, field)`
// that calls `field(number, member)` for each member. That one list serves both writing and
// reading.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "klap/limits.hpp"
#include "klap/malformed.hpp"
#include "klap/omissions.hpp"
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
void decode(std::string_view bytes, Struct& value, Omissions& omissions);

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

inline std::string_view get_bytes(protozero::pbf_reader& reader) {
  expect(reader, protozero::pbf_wire_type::length_delimited);
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

template <class Value>
void get(protozero::pbf_reader& reader, Value& value, Omissions& omissions) {
  using protozero::pbf_wire_type;
  if constexpr (is_vector<Value>) {
    if (value.size() == max_list_entries) {
      throw Malformed(fmt::format("a list is over the limit of {} entries", max_list_entries));
    }
    get(reader, value.emplace_back(), omissions);
  } else if constexpr (is_optional<Value>) {
    get(reader, value.emplace(), omissions);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    const std::string_view view = get_bytes(reader);
    if (view.size() > max_name_bytes) {
      throw Malformed(fmt::format("a name is over the limit of {} bytes", max_name_bytes));
    }
    value = view;
  } else if constexpr (std::is_same_v<Value, double>) {
    expect(reader, pbf_wire_type::fixed64);
    value = reader.get_double();
  } else if constexpr (std::is_same_v<Value, std::int64_t>) {
    expect(reader, pbf_wire_type::varint);
    value = reader.get_sint64();
  } else if constexpr (std::is_class_v<Value>) {
    decode(get_bytes(reader), value, omissions);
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

/// Calls `read(reader)` at each field of a message, and turns the parser's complaints into
/// Malformed.
void for_each_field(std::string_view bytes, auto read) {
  try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      read(reader);
    }
  } catch (const protozero::exception& error) {
    throw Malformed(fmt::format("a message cannot be parsed ({})", error.what()));
  }
}

inline void skip_unknown(protozero::pbf_reader& reader, std::string_view message_name,
                         Omissions& omissions) {
  omissions.note("field", reader.tag(), message_name);
  reader.skip();
}

template <class Struct>
void decode(std::string_view bytes, Struct& value, Omissions& omissions) {
  for_each_field(bytes, [&](protozero::pbf_reader& reader) {
    const std::uint32_t found = reader.tag();
    bool is_known = false;
    Fields<Struct>::list(value, [&](std::uint32_t number, auto& member) {
      if (number == found) {
        get(reader, member, omissions);
        is_known = true;
      }
    });
    if (!is_known) {
      skip_unknown(reader, Fields<Struct>::name, omissions);
    }
  });
}

template <>
struct Fields<model::Site> {
  static constexpr std::string_view name = "Site";
  static void list(auto& site, auto field) { for_each_site_field(site, field); }
};

}  // namespace kernlap::klap::message
