#include "capture/handle_states.hpp"

#include <gtest/gtest.h>

#include <array>
#include <thread>

namespace kernlap::capture {
namespace {

TEST(HandleStates, ThreadsThatMeetAHandleAtOnceShareOneState) {
  static constinit HandleStates<std::atomic<int>> uses;
  static std::array<char, 2000> handles;
  EXPECT_EQ(uses.find(handles.data()), nullptr);
  EXPECT_EQ(uses.find_or_add(nullptr), nullptr);
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (const char& handle : handles) {
        ++*uses.find_or_add(&handle);
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  std::size_t states = 0;
  uses.for_each([&](const std::atomic<int>& count) {
    EXPECT_EQ(count, 4);
    ++states;
  });
  EXPECT_EQ(states, handles.size());
}

}  // namespace
}  // namespace kernlap::capture
