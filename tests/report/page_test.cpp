// The data of a page.
#include <gmock/gmock.h>

#include <string>

#include "report/document_json.hpp"

namespace kernlap::report {
namespace {

Table table_of_equal_rows(std::size_t rows) {
  // With its quotes, its brackets and a comma, a row takes 100 bytes.
  return {.header = {"name"}, .rows = {rows, {Cell(std::string(95, 'x'))}}};
}

TEST(PageData, CutsOnlyTheLongTablesAndCountsWhatItLeavesOut) {
  const Json blocks = document_json(
      {table_of_equal_rows(1000), table_of_equal_rows(10), table_of_equal_rows(500)}, 21'000);
  EXPECT_EQ(blocks[0]["rows"].size(), 100);
  EXPECT_EQ(blocks[0]["rows_left_out"].get<int>(), 900);
  EXPECT_EQ(blocks[1]["rows_left_out"].get<int>(), 0);
  EXPECT_EQ(blocks[2]["rows"].size(), 100);
}

}  // namespace
}  // namespace kernlap::report
