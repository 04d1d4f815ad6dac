// The table of a large run.
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "report/short_names.hpp"
#include "report/summary_document.hpp"

namespace kernlap::report {
namespace {

std::string long_kernel_name(int number) {
  return "void frame::native::vectorized_elementwise_kernel<4, frame::native::Operation" +
         std::to_string(number) + "<float>, frame::Array<char*, 3> >(int, frame::Array<char*, 3>)";
}

/// 500 kernels, each launched once, of which the first takes 500 ns and the last 1 ns.
analyze::TraceSummary large_summary() {
  analyze::TraceSummary summary;
  summary.runs.emplace_back();
  summary.devices.emplace_back();
  for (int number = 0; number < 500; ++number) {
    analyze::Row row{.name = long_kernel_name(number), .device_id = 0};
    row.totals.duration.add(500 - number);
    summary.kernels.push_back(row);
    row.name = "row " + std::to_string(number);
    summary.transfers.push_back(row);
    summary.zones.push_back({.name = row.name, .totals = row.totals});
    summary.operators.push_back({.name = row.name, .totals = row.totals, .self_device_ns = 1});
  }
  return summary;
}

TEST(Layout, FitsAScreenWithALineForTheRest) {
  const std::string text = to_text(summary_document(large_summary()));
  EXPECT_LE(std::ranges::count(text, '\n'), 90);
  EXPECT_THAT(text, testing::ContainsRegex("<…Operation7…> +0.4% +1 +493ns"));
  // The 480 shortest take 480 * 481 / 2 ns.
  EXPECT_THAT(text, testing::ContainsRegex("… 480 more +92.2% +480 +115µs"));
}

TEST(Layout, GivesWholeNamesOnRequest) {
  const std::string text = to_text(summary_document(large_summary(), {.full_names = true}));
  EXPECT_THAT(text, testing::HasSubstr(long_kernel_name(7)));
}

TEST(ShortNames, KeepTheTileOfAGeneratedKernel) {
  const auto name = [](const std::string& tile) {
    return "gemm_bf16bf16_bf16f32_f32_tn_n_" + tile + "_warpgroupsize1x1x1_execute_segment_k_off";
  };
  EXPECT_THAT(
      shorten_names({name("tile128x64"), name("tile64x32")}, 40),
      testing::ElementsAre(testing::HasSubstr("tile128x64"), testing::HasSubstr("tile64x32")));
}

}  // namespace
}  // namespace kernlap::report
