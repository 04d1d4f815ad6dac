#include "bench/tuning/race.hpp"

#include <gmock/gmock.h>

#include <random>

namespace kernlap::bench::tuning {
namespace {

constexpr RaceRules usual_rules{.precision = 0.01, .time_limit_ns = 2'000'000'000};

/// A variant's true time in milliseconds is its point.
Variant variant_of(const char* milliseconds) {
  return {.point = {milliseconds}};
}

Sample true_sample(const Variant& variant, double factor = 1) {
  const double ns = std::stod(variant.point[0]) * 1e6 * factor;
  return {ns, ns};
}

TEST(Race, TheSlowerAVariantIsTheFewerSamplesItGets) {
  for (const auto& [time, samples] : {std::pair("25", 1), {"17", 2}, {"13", 3}, {"11", 7}}) {
    Variant variant = variant_of(time);
    screen(variant, 10e6, usual_rules,
           [](const Variant& it, std::uint64_t /*calls*/) { return true_sample(it); });
    EXPECT_EQ(variant.samples_ns.size(), samples) << time;
  }
}

TEST(Race, ASmallLeadIsFoundWhileTheMachineSlowsDown) {
  int right_verdicts = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution noise(1.0, 0.02);
    double slowdown = 1;
    std::vector variants{variant_of("10.4"), variant_of("10"), variant_of("10.02")};
    const std::vector<Variant*> fastest =
        race({variants.data(), &variants[1], &variants[2]}, usual_rules, 10'000'000'000,
             [&](const Variant& it, std::uint64_t /*calls*/) {
               slowdown += 0.001;
               return true_sample(it, slowdown * noise(random));
             });
    right_verdicts += fastest.size() == 2 && variants[0].stopped_by == "slower" ? 1 : 0;
  }
  EXPECT_GE(right_verdicts, 19);
}

TEST(Race, WithNoTimeNothingIsRuledOut) {
  std::vector variants{variant_of("12"), variant_of("10")};
  const std::vector<Variant*> fastest =
      race({variants.data(), &variants[1]}, {}, 0,
           [](const Variant& it, std::uint64_t /*calls*/) { return true_sample(it); });
  EXPECT_THAT(fastest, testing::ElementsAre(&variants[1], variants.data()));
  EXPECT_EQ(variants[0].stopped_by, "time limit");
}

}  // namespace
}  // namespace kernlap::bench::tuning
