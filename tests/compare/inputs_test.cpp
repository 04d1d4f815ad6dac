// The readers of benchmark tools' JSON.
#include <gmock/gmock.h>

#include "compare/inputs/google_benchmark.hpp"
#include "compare/inputs/nvbench.hpp"
#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(JsonInput, ReadsUtf16WithACharacterThatTakesTwoUnits) {
  const std::u16string_view units = u"\uFEFF{\"name\": \"größe \U0001F600\"}";
  const std::string_view bytes(reinterpret_cast<const char*>(units.data()), 2 * units.size());
  EXPECT_EQ(text_in(parse_json(bytes), "name"), "größe \xF0\x9F\x98\x80");
}

TEST(JsonInput, KeepsEveryDigitAndTakesWhatIsNotFiniteForNoMeasurement) {
  const JsonValue file = parse_json(
      R"({"exact": 9.2345678901234567e+02, "others": [NaN, -NaN, Infinity, -Infinity, -1, "x", null]})");
  EXPECT_EQ(measurement_of(member_of(file, "exact")), 9.2345678901234567e+02);
  ASSERT_EQ(list_in(file, "others").size(), 7);
  for (const JsonValue& value : list_in(file, "others")) {
    EXPECT_EQ(measurement_of(value), std::nullopt);
  }
}

TEST(JsonInput, ReadsNanAndInfAsPrintfWritesThemButLeavesStringsAlone) {
  const JsonValue file =
      parse_json(R"({"a \" nan inf\\": 1, "others": [nan, -nan, inf, -inf, false, null]})");
  EXPECT_EQ(measurement_of(member_of(file, R"(a " nan inf\)")), 1);
  ASSERT_EQ(list_in(file, "others").size(), 6);
  for (const JsonValue& value : list_in(file, "others")) {
    EXPECT_EQ(measurement_of(value), std::nullopt);
  }
}

TEST(JsonInput, LimitsNestingButNotTheNumberOfLists) {
  EXPECT_THAT([] { parse_json(std::string(65, '[') + std::string(65, ']')); },
              ThrowsMessage<Error>(HasSubstr("nests too deeply")));
  std::string siblings = "[";
  for (int count = 0; count < 100; ++count) {
    siblings += "[],{},";
  }
  EXPECT_EQ(parse_json(siblings + "0]").size(), 201);
}

TEST(GoogleBenchmark, PrefersRepetitionsToAggregatesAndSkipsFits) {
  const JsonValue file = parse_json(R"({"benchmarks": [
      {"run_name": "k", "real_time": 1, "time_unit": "us"},
      {"run_name": "k", "real_time": 2, "time_unit": "us"},
      {"run_name": "k", "real_time": 9, "time_unit": "us"},
      {"run_name": "k", "run_type": "aggregate", "aggregate_name": "median", "real_time": 5},
      {"run_name": "fit", "run_type": "aggregate", "aggregate_name": "BigO"}]})");
  EXPECT_FALSE(is_from_nvbench(file));
  const RunTimings run = read_google_benchmark(file);
  ASSERT_EQ(run.by_name.size(), 1);
  EXPECT_EQ(run.by_name.at("k").ns, 2000);
  EXPECT_EQ(run.by_name.at("k").mean_ns, 4000);
}

TEST(Nvbench, ReadsSecondsFromStringsAndSaysWhyAStateHasNoTime) {
  const JsonValue file = parse_json(R"({"benchmarks": [{"name": "copy", "states": [
      {"name": "n=1", "summaries": [
        {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.25"}]}]},
      {"name": "n=2", "is_skipped": true, "skip_reason": "too large"}]}]})");
  EXPECT_TRUE(is_from_nvbench(file));
  const RunTimings run = read_nvbench(file);
  EXPECT_EQ(run.by_name.at("copy n=1").ns, 25e7);
  EXPECT_EQ(run.by_name.at("copy n=2").problem, "it was skipped: too large");
}

}  // namespace
}  // namespace kernlap::compare
