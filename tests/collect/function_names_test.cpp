#include "collect/host/function_names.hpp"

#include <gtest/gtest.h>

namespace kernlap::collect {
namespace {

TEST(FunctionNames, KeepScopesAndLoseParametersAndTheCompilersSuffixes) {
  EXPECT_EQ(function_name("load_batch.constprop.0"), "load_batch");
  EXPECT_EQ(function_name("read@@GLIBC_2.2.5"), "read");
  EXPECT_EQ(function_name("_ZNK4mesh4Grid5relaxEPFviE.cold"), "mesh::Grid::relax");
  EXPECT_EQ(function_name("_ZN12_GLOBAL__N_14stepEv"), "step");
  EXPECT_EQ(function_name("_Z4nameB5cxx11v"), "name");
  EXPECT_EQ(function_name("_ZZ4mainENKUlvE_clEv"), "main::{lambda()#1}::operator()");
}

TEST(FunctionNames, OfTemplatesLoseTheirReturnTypes) {
  EXPECT_EQ(function_name("_Z3sumIjET_S0_"), "sum<unsigned int>");
  EXPECT_EQ(function_name("_ZltIiEbRK3BoxIT_ES4_"), "operator< <int>");
}

}  // namespace
}  // namespace kernlap::collect
