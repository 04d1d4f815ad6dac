#include "base/pipeline.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace kernlap::base {
namespace {

TEST(Producer, GivesItsItemsInOrderAndThenWhatWasThrown) {
  Producer<int> numbers([next = 0](int& item, Handoff<int>& /*handoff*/) mutable {
    if (next == 100) {
      throw std::runtime_error("no more");
    }
    item = next++;
    return true;
  });
  for (int expected = 0; expected < 100; ++expected) {
    ASSERT_EQ(*numbers.next(), expected);
  }
  EXPECT_THROW(numbers.next(), std::runtime_error);
}

TEST(Producer, ChangesSharedStateOnlyBetweenItemsAndStopsWhenAbandoned) {
  int shared = 0;
  Producer<int> numbers([&, made = 0](int& item, Handoff<int>& handoff) mutable {
    if (++made % 10 == 0) {
      handoff.wait_until_all_are_used();
      ++shared;
    }
    item = shared;
    return true;
  });
  for (int count = 0; count < 1000; ++count) {
    const int item = *numbers.next();
    ASSERT_EQ(item, shared);
  }
}

TEST(Consumer, UsesEveryItemAndHandsBackWhatWasThrown) {
  int sum = 0;
  Consumer<int> adder([&](const int& item) { sum += item; });
  for (int number = 1; number <= 100; ++number) {
    int item = number;
    adder.exchange(item);
  }
  adder.finish();
  EXPECT_EQ(sum, 5050);

  Consumer<int> failing([](int& /*item*/) { throw std::runtime_error("no room"); });
  const auto feed = [&] {
    for (int count = 0; count < 100; ++count) {
      int item = 0;
      failing.exchange(item);
    }
  };
  EXPECT_THROW(feed(), std::runtime_error);
}

}  // namespace
}  // namespace kernlap::base
