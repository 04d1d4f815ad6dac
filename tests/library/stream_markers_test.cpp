#include <cuda.h>
#include <gmock/gmock.h>
#include <hip/hip_runtime_api.h>

#include <kernlap/cuda.hpp>
#include <kernlap/error.hpp>
#include <kernlap/hip.hpp>
#include <thread>

namespace kernlap {
namespace {

using std::chrono::milliseconds;

struct OnCuda {
  using Timer = cuda::Timer;
  static constexpr auto mark = cuda::mark;
  static void choose(int device) {
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxPushCurrent(context);
  }
  static int chosen() {
    CUdevice device = -1;
    cuCtxGetDevice(&device);
    return device;
  }
  static CUstream stream() {
    CUstream made = nullptr;
    cuStreamCreate(&made, 0);
    return made;
  }
  static void work(CUstream on, std::size_t ms) { cuMemsetD8Async(0, 0, ms * 1'000'000, on); }
};

struct OnHip {
  using Timer = hip::Timer;
  static constexpr auto mark = hip::mark;
  static void choose(int device) { static_cast<void>(hipSetDevice(device)); }
  static int chosen() {
    int device = -1;
    static_cast<void>(hipGetDevice(&device));
    return device;
  }
  static hipStream_t stream() {
    hipStream_t made = nullptr;
    static_cast<void>(hipStreamCreate(&made));
    return made;
  }
  static void work(hipStream_t on, std::size_t ms) {
    static_cast<void>(hipMemsetAsync(nullptr, 0, ms * 1'000'000, on));
  }
};

template <class>
class StreamMarkers : public testing::Test {};
using Vendors = testing::Types<OnCuda, OnHip>;
TYPED_TEST_SUITE(StreamMarkers, Vendors, );

TYPED_TEST(StreamMarkers, BindTheirOwnDeviceFromAnyThreadAndRestoreTheCallers) {
  TypeParam::choose(1);
  auto* stream = TypeParam::stream();
  TypeParam::choose(0);
  TypeParam::work(stream, 500);  // so that the markers stand exactly around the next work
  const Marker start = TypeParam::mark(stream);
  TypeParam::work(stream, 5);
  const Marker end = TypeParam::mark(stream);
  EXPECT_FALSE(end.ready());
  std::thread([&] { EXPECT_EQ(start - end, -milliseconds(5)); }).join();
  EXPECT_EQ(end - start, milliseconds(5));
  EXPECT_TRUE(end.ready());
  EXPECT_EQ(TypeParam::chosen(), 0);
}

TYPED_TEST(StreamMarkers, TimerUsesTheDeviceItIsGiven) {
  const auto work_on_second = [](std::size_t ms) {
    TypeParam::choose(1);
    TypeParam::work(nullptr, ms);
    TypeParam::choose(0);
  };
  typename TypeParam::Timer timer(1);
  work_on_second(500);
  timer.start();
  work_on_second(7);
  timer.stop();
  EXPECT_EQ(timer.elapsed(), milliseconds(7));
  EXPECT_THROW(typename TypeParam::Timer(2), Error);
  EXPECT_THROW(typename TypeParam::Timer(1, TypeParam::stream()), Error);
}

TYPED_TEST(StreamMarkers, OfTwoClocksGiveAnErrorThatNamesBoth) {
  TypeParam::choose(0);
  const Marker first = TypeParam::mark(nullptr);
  TypeParam::choose(1);
  const auto names = [](const char* one, const char* other) {
    return testing::ThrowsMessage<Error>(
        testing::AllOf(testing::HasSubstr(one), testing::HasSubstr(other)));
  };
  EXPECT_THAT([&] { return TypeParam::mark(nullptr) - first; }, names("device 0", "device 1"));
  EXPECT_THAT([&] { return cpu::mark() - first; }, names("device 0", "the CPU"));
}

}  // namespace
}  // namespace kernlap
