#include <gtest/gtest.h>
#include <windows.h>

#include <kernlap/timer.hpp>

namespace {

double counter_ns() {
  LARGE_INTEGER count{};
  LARGE_INTEGER frequency{};
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return 1e9 * static_cast<double>(count.QuadPart) / static_cast<double>(frequency.QuadPart);
}

// A clock with the system's tick of 15 ms could not lie between the two.
TEST(CpuTimer, RunsOnThePerformanceCounter) {
  kernlap::cpu::Timer timer;
  const double before_ns = counter_ns();
  timer.start();
  const double began_ns = counter_ns();
  double ended_ns = began_ns;
  while ((ended_ns = counter_ns()) < began_ns + 300'000) {
  }
  timer.stop();
  const double outer_ns = counter_ns() - before_ns;
  const auto ns = static_cast<double>(timer.elapsed().count());
  EXPECT_GE(ns + 2, ended_ns - began_ns);
  EXPECT_LE(ns - 2, outer_ns);
}

}  // namespace
