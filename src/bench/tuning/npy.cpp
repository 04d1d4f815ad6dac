// Reads NumPy's .npy format: a magic string, a version, the header's length, a header that is a
// Python dictionary, and then the elements.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>

#include "bench/tuning/array.hpp"
#include "bench/tuning/settings.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// The text that follows a key of the header and its colon.
std::string_view after_key(std::string_view header, const std::string& key) {
  const std::size_t at = header.find_first_not_of(
      ": ", std::min(header.find('\'' + key + '\''), header.size()) + key.size() + 2);
  if (at == std::string::npos) {
    throw Error("its header has no " + key);
  }
  return header.substr(at);
}

std::vector<std::uint64_t> shape_in(std::string_view header) {
  std::string_view rest = after_key(header, "shape");
  rest = rest.substr(0, rest.find(')'));
  std::vector<std::uint64_t> shape;
  for (std::size_t at = 0; (at = rest.find_first_not_of("(, L", at)) != std::string::npos;) {
    const auto [end, error] =
        std::from_chars(rest.data() + at, rest.data() + rest.size(), shape.emplace_back());
    if (error != std::errc()) {
      throw Error("its header has a broken shape");
    }
    at = end - rest.data();
  }
  return shape;
}

struct NpyType {
  const char* element;
  std::size_t elements = 1;
};

NpyType type_in(std::string_view header) {
  static const std::map<std::string_view, NpyType> types{
      {"|b1", {"uchar"}},    {"|i1", {"char"}},      {"|u1", {"uchar"}}, {"<i2", {"short"}},
      {"<u2", {"ushort"}},   {"<i4", {"int"}},       {"<u4", {"uint"}},  {"<i8", {"long"}},
      {"<u8", {"ulong"}},    {"<f2", {"half"}},      {"<f4", {"float"}}, {"<f8", {"double"}},
      {"<c8", {"float", 2}}, {"<c16", {"double", 2}}};
  const std::string_view rest = after_key(header, "descr");
  const std::string_view code =
      rest.starts_with('\'') ? rest.substr(1, rest.find('\'', 1) - 1) : "";
  const auto found = types.find(code);
  if (found == types.end()) {
    throw Error(
        fmt::format("its type {} is no plain little-endian number; convert it with astype()",
                    code.empty() ? "is a structure, which" : code));
  }
  return found->second;
}

Array parse_npy(std::string_view content) {
  constexpr std::size_t version_at = 6;
  constexpr std::size_t length_at = 8;
  if (!content.starts_with(npy_magic) || content.size() < length_at + 4) {
    throw Error("this is no .npy file; write one with numpy.save");
  }
  const ElementType& length_type =
      *element_type_named(content[version_at] == 1 ? "ushort" : "uint");
  const auto* bytes = reinterpret_cast<const std::byte*>(content.data());
  const std::size_t header_at = length_at + length_type.bytes;
  const std::size_t data_at =
      header_at + static_cast<std::size_t>(length_type.load(bytes + length_at));
  if (data_at > content.size()) {
    throw Error("it ends within its header");
  }
  const std::string_view header = content.substr(header_at, data_at - header_at);
  const NpyType type = type_in(header);
  const std::vector<std::uint64_t> shape = shape_in(header);
  if (after_key(header, "fortran_order").starts_with("True") &&
      std::ranges::count_if(shape, [](std::uint64_t length) { return length > 1; }) > 1) {
    throw Error(
        "it is in Fortran's order, so the order that the kernel expects is unclear; save "
        "array.ravel(order='C') or array.ravel(order='F')");
  }
  const ElementType* element = element_type_named(type.element);
  auto promised_bytes = static_cast<long double>(element->bytes * type.elements);
  for (const std::uint64_t length : shape) {
    promised_bytes *= static_cast<long double>(length);
  }
  if (promised_bytes == 0) {
    throw Error("its array is empty");
  }
  if (promised_bytes != static_cast<long double>(content.size() - data_at)) {
    throw Error(fmt::format("it has {} bytes of data, but its header promises {}",
                            content.size() - data_at, static_cast<double>(promised_bytes)));
  }
  return {element, {bytes + data_at, bytes + content.size()}};
}

}  // namespace

Array read_npy(const std::string& path) {
  const std::string content = read_whole_file(path);
  try {
    return parse_npy(content);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

}  // namespace kernlap::bench::tuning
