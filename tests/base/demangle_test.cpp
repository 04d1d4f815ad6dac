#include <gtest/gtest.h>

#include <string>

#include "base/text/names.hpp"

namespace kernlap::base {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int index = 0; index < count; ++index) {
    all += text;
  }
  return all;
}

/// How a symbol refers to its nth earlier part, from 1 on: S0_ to S9_, SA_ to SZ_, S10_ and so on.
std::string earlier_part(int number) {
  std::string digits;
  for (int rest = number - 1; digits.empty() || rest != 0; rest /= 36) {
    digits.insert(digits.begin(), "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[rest % 36]);
  }
  return 'S' + digits + '_';
}

/// The parameters P<int, int>, then P of that twice, then P of that twice, and so on.
std::string doubling_parameters(int levels) {
  std::string text = "1PIiiE";
  for (int level = 1; level <= levels; ++level) {
    text += "S_I" + earlier_part(level) + earlier_part(level) + 'E';
  }
  return text;
}

TEST(Demangle, ReadsASymbolOfManyThousandCharacters) {
  const std::string type(300, 'T');
  for (const int count : {4, 400}) {
    const std::string arguments = repeated(type + ", ", count - 1).append(type);
    EXPECT_EQ(demangle("_Z4gemmI" + repeated("300" + type, count) + "Evv"),
              "void gemm<" + arguments + ">()");
  }
}

TEST(Demangle, ReadsTemplatesThatAreNestedHundredsDeep) {
  EXPECT_EQ(demangle("_Z1f" + repeated("4WrapI", 200) + 'i' + repeated("E", 200)),
            "f(" + repeated("Wrap<", 200) + "int>" + repeated(" >", 199) + ')');
}

TEST(Demangle, KeepsASymbolThatWouldOverflowTheStack) {
  for (const std::string& symbol : {"_Z1f" + repeated("P", 130'000) + 'i',
                                    "_Z1f" + repeated("1aI", 32'000) + 'i' + repeated("E", 32'000),
                                    "_Z1fI" + repeated("J", 130'000)}) {
    EXPECT_EQ(demangle(symbol), symbol);
  }
}

TEST(Demangle, KeepsASymbolWhoseNameGrowsExponentially) {
  EXPECT_EQ(demangle("_Z1f" + doubling_parameters(1)),
            "f(P<int, int>, P<P<int, int>, P<int, int> >)");
  // The second is searched for a parameter pack before anything is printed. The third has few
  // parts, but long ones.
  for (const std::string& symbol :
       {"_Z1f" + doubling_parameters(80), "_Z1fDpFv" + doubling_parameters(80) + 'E',
        "_Z1f900" + std::string(899, 'Q') + doubling_parameters(12).substr(1)}) {
    EXPECT_EQ(demangle(symbol), symbol);
  }
}

}  // namespace
}  // namespace kernlap::base
