#include "import/pytorch/operator_costs.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

namespace kernlap::imports::pytorch {
namespace {

using Figures = std::map<std::string, std::string>;

/// `recorded` is the JSON of an array with the shapes, the types and the values.
Figures attributes_of_operator(std::string_view name, std::string recorded) {
  json::Record record;
  EXPECT_TRUE(record.parse_in_place(recorded.data()).is_whole);
  const json::Value root = record.root();
  GatheredTrace trace;
  const std::uint32_t index =
      OperatorCosts(trace).attributes_of(name, {root.element(0), root.element(1), root.element(2)});
  Figures figures;
  for (const model::Attribute& attribute : trace.attribute_sets[index]) {
    figures[attribute.key] = attribute.value;
  }
  return figures;
}

TEST(OperatorCosts, AMatrixProductCountsItsBiasInBytesAlone) {
  // 2 * 10 * 20 * 30 operations; 30 + 200 + 600 elements in, and 300 out.
  EXPECT_EQ(attributes_of_operator("aten::addmm", R"([[[30], [10, 20], [20, 30], []],
                                   ["c10::Half", "c10::Half", "c10::Half", "Scalar"]])"),
            (Figures{{"flops", "12000"},
                     {"bytes", "2260"},
                     {"shapes", "[30] Half, [10, 20] Half, [20, 30] Half"}}));
}

TEST(OperatorCosts, TheFirstConvolutionOfAResNetHasItsWellKnownCost) {
  // 118,013,952 multiply-adds for an image.
  Figures figures = attributes_of_operator("aten::cudnn_convolution",
                                           R"([[[1, 3, 224, 224], [64, 3, 7, 7], [], [], []],
                                     ["float", "float"], ["", "", "[3, 3]", "[2, 2]", "[1, 1]"]])");
  EXPECT_EQ(figures["flops"], "236027904");
  EXPECT_EQ(figures["bytes"], std::to_string(4 * (150528 + 9408 + (64 * 112 * 112))));
}

TEST(OperatorCosts, AConvolutionWhoseStrideWasNotRecordedHasNoFigures) {
  const Figures figures = attributes_of_operator(
      "aten::cudnn_convolution", R"([[[1, 3, 224, 224], [64, 3, 7, 7]], ["float", "float"]])");
  EXPECT_EQ(figures, (Figures{{"shapes", "[1, 3, 224, 224] float, [64, 3, 7, 7] float"}}));
}

TEST(OperatorCosts, ABackwardConvolutionCountsOnlyTheGradientsThatAreWanted) {
  const auto flops = [](const std::string& wanted) {
    return attributes_of_operator("aten::convolution_backward",
                                  R"([[[1, 64, 112, 112], [1, 3, 224, 224], [64, 3, 7, 7],
                                       [], [], [], [], [], [], [], []], [],
                                      ["", "", "", "", "", "", "", "False", "", "", ")" +
                                      wanted + "\"]]")["flops"];
  };
  EXPECT_EQ(flops("[False, True, False]"), "236027904");
  EXPECT_EQ(flops("[True, True, True]"), "472055808");
}

TEST(OperatorCosts, CausalAttentionCostsHalf) {
  const auto flops = [](const std::string& is_causal) {
    return attributes_of_operator("aten::_flash_attention_forward",
                                  R"([[[2, 100, 8, 64], [2, 100, 2, 64], [2, 100, 2, 64],
                                       [], [], [], [], [], []], [],
                                      ["", "", "", "", "", "", "", "0.", ")" +
                                      is_causal + "\"]]")["flops"];
  };
  EXPECT_EQ(flops("False"), std::to_string(4 * 2 * 8 * 100 * 100 * 64));
  EXPECT_EQ(flops("True"), std::to_string(2 * 2 * 8 * 100 * 100 * 64));
}

}  // namespace
}  // namespace kernlap::imports::pytorch
