// The readers of benchmark tools' JSON.
#include <gmock/gmock.h>

#include "compare/inputs/google_benchmark.hpp"
#include "compare/inputs/nvbench.hpp"
#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

using testing::ElementsAre;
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
  const Timing& timing = run.by_name.at("k").timings.at(Metric::real);
  EXPECT_EQ(timing.median->ns, 2000);
  EXPECT_EQ(timing.mean->ns, 4000);
}

std::vector<std::string> names_in(const char* benchmarks) {
  const RunTimings run =
      read_google_benchmark(parse_json(std::string(R"({"benchmarks": )") + benchmarks + "}"));
  std::vector<std::string> names;
  names.reserve(run.by_name.size());
  for (const auto& [name, subject] : run.by_name) {
    names.push_back(name);
  }
  return names;
}

TEST(GoogleBenchmark, KnowsOldAggregatesByTheirEndingsButNotABenchmarkThatEndsSo) {
  EXPECT_THAT(names_in(R"([{"name": "k", "real_time": 9}, {"name": "k_mean", "real_time": 9},
      {"name": "k_median", "real_time": 9}, {"name": "k_stddev", "real_time": 1},
      {"name": "k_BigO"}, {"name": "k_RMS"},
      {"name": "reduce", "real_time": 1}, {"name": "reduce_mean", "real_time": 2},
      {"name": "alone_mean", "real_time": 3}, {"name": "alone_stddev", "real_time": 1}])"),
              ElementsAre("alone", "k", "reduce", "reduce_mean"));
}

TEST(GoogleBenchmark, KeepsNamesakesApartInEveryLayout) {
  for (const char* layout : {
           R"([{"name": "k", "family_index": 1}, {"name": "k", "family_index": 0},
               {"name": "k", "family_index": 1}])",
           R"([{"name": "k", "repetition_index": 0}, {"name": "k", "repetition_index": 1},
               {"name": "k", "repetition_index": 0}])",
           R"([{"name": "k"}, {"name": "k"}, {"name": "k_mean", "real_time": 1},
               {"name": "k_stddev"}, {"name": "k"}])"}) {
    EXPECT_THAT(names_in(layout), ElementsAre("k (1 of 2)", "k (2 of 2)")) << layout;
  }
}

TEST(GoogleBenchmark, TakesTheErrorOfAggregatesFromTheirSpreadAndCount) {
  const RunTimings run = read_google_benchmark(parse_json(R"({"benchmarks": [
      {"run_name": "k", "run_type": "aggregate", "aggregate_name": "mean", "repetitions": 16,
       "real_time": 100},
      {"run_name": "k", "run_type": "aggregate", "aggregate_name": "stddev", "real_time": 8}]})"));
  EXPECT_EQ(run.by_name.at("k").timings.at(Metric::real).mean->error, 0.02);
}

TEST(Nvbench, ReadsSecondsFromStringsAndSaysWhyAStateHasNoTime) {
  const JsonValue file = parse_json(R"({"benchmarks": [{"name": "copy", "states": [
      {"name": "n=1", "summaries": [
        {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.25"}]}]},
      {"name": "n=2", "is_skipped": true, "skip_reason": "too large"}]}]})");
  EXPECT_TRUE(is_from_nvbench(file));
  const RunTimings run = read_nvbench(file);
  EXPECT_EQ(run.by_name.at("copy n=1").timings.at(Metric::cold).mean->ns, 25e7);
  EXPECT_EQ(run.by_name.at("copy n=2").cause, "it was skipped: too large");
}

TEST(Nvbench, ReadsTheLayoutOf2021) {
  const JsonValue file = parse_json(R"json({"benchmarks": [{"name": "sort", "states": {
      "Device=0 N=4": {"summaries": {
        "Number of Samples (Cold)": {"value": {"type": "int64", "value": 4}},
        "Average GPU Time (Cold)": {"hint": {"value": "duration"}, "value": {"value": 0.5}},
        "GPU Relative Standard Deviation (Cold)": {"value": {"value": 0.25}},
        "Average GPU Time (Batch)": {"value": {"value": 0.25}}}},
      "Device=0 N=8": {"summaries": null, "is_skipped": true,
                       "skip_reason": "Unexpected error: out of memory"}}}]})json");
  EXPECT_TRUE(is_from_nvbench(file));
  const RunTimings run = read_nvbench(file);
  const std::map<Metric, Timing>& timings = run.by_name.at("sort Device=0 N=4").timings;
  EXPECT_EQ(timings.at(Metric::cold).mean->ns, 5e8);
  EXPECT_EQ(timings.at(Metric::cold).mean->error, 0.125);
  EXPECT_EQ(timings.at(Metric::batch).mean->ns, 25e7);
  EXPECT_EQ(run.by_name.at("sort Device=0 N=8").outcome, Outcome::failed);
}

}  // namespace
}  // namespace kernlap::compare
