#include "base/text/escaping.hpp"

#include <gmock/gmock.h>

#include <set>

#include "base/text/units.hpp"
#include "report/short_names.hpp"

namespace kernlap::report {
namespace {

TEST(Text, IsMadeSafeForEachPlace) {
  EXPECT_EQ(base::valid_utf8("é\xff\xc0\xaf\xed\xa0\x80"), "é\\xff\\xc0\\xaf\\xed\\xa0\\x80");
  EXPECT_EQ(base::printable("a\x1b[2J\n\xc2\x9b"), "a\\x1b[2J\\n\\u009b");
  EXPECT_EQ(base::json_string("</script>\"\\"), R"("\u003c/script>\"\\")");
  EXPECT_EQ(base::csv_field("=1+1"), "'=1+1");
  EXPECT_EQ(base::csv_field("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(base::markdown_text("a_b|<i>_x_"), "a_b\\|&lt;i&gt;\\_x\\_");
  EXPECT_EQ(base::display_width(base::fit_to_width("内核内核内核内核", 9)), 9);
}

TEST(Units, KeepThreeDigits) {
  EXPECT_EQ(base::format_time(std::int64_t{999}), "999ns");
  EXPECT_EQ(base::format_time(std::int64_t{999'999}), "1.00ms");
  EXPECT_EQ(base::format_time(0.25), "0.25ns");
  EXPECT_EQ(base::format_time(std::optional<std::int64_t>()), "-");
  EXPECT_EQ(base::format_count(1'002'003), "1,002,003");
}

TEST(ShortNames, KeepWhatTellsThemApart) {
  const auto kernel = [](const std::string& functor) {
    return "void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, "
           "float, float, at::native::" +
           functor + "<float> >, at::detail::Array<char*, 3> >(int, at::detail::Array<char*, 3>)";
  };
  EXPECT_THAT(shorten_names({kernel("MulFunctor"), kernel("DivFunctor"),
                             "void cub::DeviceReduceKernel<int>(int*)", "saxpy"},
                            60),
              testing::ElementsAre("vectorized_elementwise_kernel<…MulFunctor…>",
                                   "vectorized_elementwise_kernel<…DivFunctor…>",
                                   "DeviceReduceKernel<…>", "saxpy"));
}

TEST(ShortNames, LeaveOutAConditionalResultType) {
  const std::string name =
      "std::enable_if<(((8)>(0)))&&a::B<int>::exists, void>::type a::norm<int, 8>(int*)";
  EXPECT_THAT(shorten_names({name}, 40), testing::ElementsAre("norm<…>"));
}

TEST(ShortNames, NeverLookAlike) {
  std::vector<std::string> names{"f(int)", "f(float)", "a::f(int)", "\\xff", "\xff"};
  for (int number = 0; number < 200; ++number) {
    names.push_back(std::string(100, 'x') + std::to_string(number) + std::string(100, 'y'));
  }
  const std::vector<std::string> brief = shorten_names(names, 24);
  EXPECT_EQ(std::set(brief.begin(), brief.end()).size(), names.size());
  EXPECT_THAT(brief, testing::Each(testing::ResultOf(base::display_width, testing::Le(24))));
}

}  // namespace
}  // namespace kernlap::report
