#include "capture/handle_table.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace kernlap::capture {
namespace {

TEST(HandleTable, AnAddressThatIsUsedAgainGetsItsNewValue) {
  static HandleTable<int> table;  // a table is never freed
  const int handle = 0;
  EXPECT_EQ(table.find(&handle), 0);
  table.store(&handle, 1);
  table.store(&handle, 2);
  EXPECT_EQ(table.find(&handle), 2);
  EXPECT_EQ(table.find(nullptr), 0);
}

TEST(HandleTable, AReaderFindsEveryEarlierValueWhileTheTableGrows) {
  static HandleTable<std::size_t> table;
  const std::vector<char> handles(50'000);
  std::atomic<std::size_t> stored = 0;
  std::size_t misses = 0;
  std::thread reader([&] {
    for (std::size_t count = 0; (count = stored) < handles.size();) {
      misses += count != 0 && table.find(&handles[count / 2]) != (count / 2) + 1 ? 1 : 0;
    }
  });
  for (std::size_t index = 0; index < handles.size(); ++index) {
    table.store(&handles[index], index + 1);
    stored = index + 1;
  }
  reader.join();
  EXPECT_EQ(misses, 0);
  EXPECT_EQ(table.find(handles.data()), 1);
}

}  // namespace
}  // namespace kernlap::capture
