#include "bench/tuning/array.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace kernlap::bench::tuning {
namespace {

template <class Native>
long double load_native(const std::byte* place) {
  Native number{};
  std::memcpy(&number, place, sizeof number);
  return static_cast<long double>(number);
}

template <class Native>
bool store_native(long double value, std::byte* place) {
  using Limits = std::numeric_limits<Native>;
  const bool is_in_range = value >= Limits::lowest() && value <= Limits::max();
  if (!is_in_range && (Limits::is_integer || std::isfinite(value))) {
    return false;
  }
  const auto number = static_cast<Native>(value);
  std::memcpy(place, &number, sizeof number);
  return !Limits::is_integer || number == value;
}

// A half has a sign, 5 bits of exponent and 10 of fraction. Not every compiler has such a type.
constexpr unsigned half_sign = 0x8000;
constexpr unsigned half_infinity = 0x7c00;
constexpr unsigned half_one_in_fraction = 0x400;

long double load_half(const std::byte* place) {
  const auto bits = static_cast<unsigned>(load_native<std::uint16_t>(place));
  const auto exponent = static_cast<int>((bits & half_infinity) / half_one_in_fraction);
  const unsigned fraction = bits % half_one_in_fraction;
  double magnitude = std::ldexp(fraction, -24);
  if ((bits & half_infinity) == half_infinity) {
    magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  } else if (exponent != 0) {
    magnitude = std::ldexp(half_one_in_fraction + fraction, exponent - 25);
  }
  return (bits & half_sign) != 0 ? -magnitude : magnitude;
}

bool store_half(long double value, std::byte* place) {
  constexpr long double largest = 65504;
  unsigned bits = std::isnan(value) ? half_infinity + 1 : half_infinity;
  if (std::isfinite(value)) {
    if (std::abs(value) > largest) {
      return false;
    }
    // The leading 1 of a normal number carries into the exponent.
    const int exponent = value != 0 ? std::max(std::ilogb(value), -14) : -14;
    bits = (static_cast<unsigned>(exponent + 14) * half_one_in_fraction) +
           static_cast<unsigned>(std::lrint(std::ldexp(std::abs(value), 10 - exponent)));
  }
  return store_native<std::uint16_t>(bits | (std::signbit(value) ? half_sign : 0), place);
}

template <class Native>
constexpr ElementType native_type(std::string_view name, double usual_tolerance = 0) {
  return {name, sizeof(Native), usual_tolerance, load_native<Native>, store_native<Native>};
}

constexpr std::array element_types{native_type<std::int8_t>("char"),
                                   native_type<std::uint8_t>("uchar"),
                                   native_type<std::int16_t>("short"),
                                   native_type<std::uint16_t>("ushort"),
                                   native_type<std::int32_t>("int"),
                                   native_type<std::uint32_t>("uint"),
                                   native_type<std::int64_t>("long"),
                                   native_type<std::uint64_t>("ulong"),
                                   ElementType{"half", 2, 1e-2, load_half, store_half},
                                   native_type<float>("float", 1e-4),
                                   native_type<double>("double", 1e-9)};

}  // namespace

const ElementType* element_type_named(std::string_view name) {
  const auto* found = std::ranges::find(element_types, name, &ElementType::name);
  return found != element_types.end() ? found : nullptr;
}

}  // namespace kernlap::bench::tuning
