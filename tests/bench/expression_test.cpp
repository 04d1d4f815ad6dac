#include "bench/tuning/expression.hpp"

#include <gmock/gmock.h>

#include <map>

#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

const std::map<std::string, Value> parameters{
    {"n", 1000.0L}, {"TILE", 16.0L}, {"max_x", 3.0L}, {"T", "float"}};
const Names parameter_names{"n", "TILE", "max_x", "T"};

Value parameter_value(const std::string& name) {
  return parameters.at(name);
}

long double evaluate(const std::string& text) {
  return Expression(Excerpt({text, "--here"}), parameter_names).number(parameter_value);
}

std::string complaint_about(const std::string& text) {
  try {
    evaluate(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Expression, FollowsTheRulesOfArithmetic) {
  const std::map<std::string, long double> values{{"ceil(n / TILE) * TILE", 1008},
                                                  {"round_up(n, 64)", 1024},
                                                  {"1 + 2 * 3 - 4 - 1", 2},
                                                  {"-2^2", -4},
                                                  {"2 ** 3 ** 2", 512},
                                                  {"n // 3 + n % 3", 334},
                                                  {"-7 % 4", 1},
                                                  {"1.5K + 1MiB + 2.5f", 1'050'114.5},
                                                  {"min(n, max(2, max_x))", 3},
                                                  {"8 <= TILE < 16", 0},
                                                  {"not TILE == 8 && T == 'float'", 1},
                                                  {"TILE == 16 or 1 / 0", 1},
                                                  {"18446744073709551615 - 1", 0x1p64L - 2}};
  for (const auto& [text, value] : values) {
    EXPECT_EQ(evaluate(text), value) << text;
  }
}

TEST(Expression, AnXSeparatesDimensionsWithOrWithoutSpaces) {
  const std::map<std::string, std::vector<long double>> sizes{{"1Kx768", {1024, 768}},
                                                              {"TILExTILEx2", {16, 16, 2}},
                                                              {"n / 4 x max_x", {250, 3}},
                                                              {"max_xx(2^3)", {3, 8}}};
  for (const auto& [text, expected] : sizes) {
    std::vector<long double> found;
    for (const Expression& it :
         Expression::parse_dimensions(Excerpt({text, ""}), parameter_names)) {
      found.push_back(it.number(parameter_value));
    }
    EXPECT_EQ(found, expected) << text;
  }
}

TEST(Expression, AMistakeGetsACaretUnderIt) {
  using testing::EndsWith;
  using testing::HasSubstr;
  EXPECT_EQ(complaint_about("n / (TILE - 16)"),
            "--here: this divides by zero for TILE=16, n=1000\n  n / (TILE - 16)\n    ^");
  EXPECT_THAT(complaint_about("n / TIEL"), EndsWith("\n  n / TIEL\n      ^"));
  EXPECT_THAT(complaint_about("ceil(n"), EndsWith("')' should stand here\n  ceil(n\n        ^"));
  EXPECT_THAT(complaint_about("TILE = 8"), HasSubstr("write == to compare"));
  EXPECT_THAT(complaint_about("T + 1"), HasSubstr("'float' is text"));
  EXPECT_THAT(complaint_about("system('ls')"), HasSubstr("there is no function 'system'"));
  EXPECT_THAT(complaint_about("9^9^9^9"), HasSubstr("no finite value"));
  EXPECT_THAT(complaint_about(std::string(1000, '(')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace kernlap::bench::tuning
