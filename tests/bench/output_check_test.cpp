#include "bench/tuning/output_check.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace kernlap::bench::tuning {
namespace {

Array array_of(const char* type, const std::vector<long double>& values) {
  Array array{element_type_named(type), {}};
  array.bytes.resize(values.size() * array.type->bytes);
  for (std::size_t index = 0; index < values.size(); ++index) {
    array.type->store(values[index], &array.bytes[index * array.type->bytes]);
  }
  return array;
}

bool agree(const Array& actual, const Array& expected, const Tolerance& tolerance = {}) {
  return !difference({"c", actual}, expected, expected.size(), tolerance);
}

TEST(OutputCheck, RoundingPassesAndAnErrorDoesNot) {
  const Array expected = array_of("float", {100, 0, 100, 1e9});
  EXPECT_TRUE(agree(array_of("float", {100.001L, 0.001L, 100, 1e9}), expected));
  EXPECT_EQ(difference({"c", array_of("float", {100, 0, 101, 1e9})}, expected, 4, {}),
            "c[2] is 101 instead of 100, and 1 of 4 elements are off");
  EXPECT_TRUE(agree(array_of("float", {100, 0, 101, 1e9}), expected, {.relative = 0.02}));
  EXPECT_FALSE(agree(array_of("float", {100, 0.001L, 100, 1e9}), expected, {.absolute = 0}));
}

TEST(OutputCheck, WhatIsNotFiniteOnlyEqualsItself) {
  const Array expected = array_of("double", {NAN, INFINITY, 1});
  EXPECT_TRUE(agree(array_of("float", {NAN, INFINITY, 1}), expected));
  EXPECT_FALSE(agree(array_of("float", {NAN, 1e38L, 1}), expected));
  EXPECT_FALSE(agree(array_of("float", {NAN, INFINITY, NAN}), expected));
}

TEST(OutputCheck, IntegersAreExactAndNoneMayBeMissing) {
  const Array expected = array_of("long", {0x1p60L, 7});
  EXPECT_FALSE(agree(array_of("long", {0x1p60L + 1, 7}), expected, {.relative = 0.1}));
  EXPECT_FALSE(agree(array_of("long", {0x1p60L}), expected));
  EXPECT_TRUE(agree(array_of("long", {0x1p60L, 7, 99}), expected));
}

TEST(OutputCheck, HalvesHaveTheBitsOfTheStandard) {
  const std::vector<long double> values{1, -2, 65504, 0x1p-24L, 0, INFINITY};
  const Array halves = array_of("half", values);
  EXPECT_EQ(halves.bytes, array_of("ushort", {0x3c00, 0xc000, 0x7bff, 1, 0, 0x7c00}).bytes);
  EXPECT_TRUE(agree(halves, array_of("double", values), {0, 0}));
}

}  // namespace
}  // namespace kernlap::bench::tuning
