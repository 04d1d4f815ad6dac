// Per-thread streams, unread timers and graph captures, on the HIP stand-in. CUDA shares this code.
#include <gmock/gmock.h>
#include <hip/hip_runtime_api.h>

// After HIP's header, as the stand-in has none of the functions that the macro would select.
#define HIP_API_PER_THREAD_DEFAULT_STREAM
#include <kernlap/kernlap.h>

#include <kernlap/hip.hpp>
#include <kernlap/recorder.hpp>

namespace kernlap {
namespace {

using std::chrono::milliseconds;

void work_for(std::size_t ms, hipStream_t stream) {
  ASSERT_EQ(hipMemsetAsync(nullptr, 0, ms * 1'000'000, stream), hipSuccess);
}

hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  EXPECT_EQ(hipStreamCreate(&stream), hipSuccess);
  return stream;
}

TEST(HipStreams, ANullStreamIsTheThreadsOwnUnderHipsMacro) {
  hip::Timer timer(0);
  kernlap_timer* c_timer = nullptr;
  ASSERT_EQ(kernlap_timer_create_hip(0, nullptr, &c_timer), KERNLAP_OK);
  work_for(300, hipStreamPerThread);  // so that the markers stand exactly around the next work
  const Marker start = hip::mark();
  timer.start();
  kernlap_timer_start(c_timer);
  work_for(5, hipStreamPerThread);
  kernlap_timer_stop(c_timer);
  timer.stop();
  EXPECT_EQ(hip::mark() - start, milliseconds(5));
  EXPECT_EQ(timer.elapsed(), milliseconds(5));
  std::int64_t ns = 0;
  kernlap_timer_elapsed(c_timer, &ns);
  EXPECT_EQ(ns, 5'000'000);
  kernlap_timer_destroy(c_timer);
}

TEST(HipStreams, AnUnreadTimerIsTracedAndSpoilsNoCapture) {
  const Recorder recorder;
  hipStream_t working = new_stream();
  hipStream_t capturing = new_stream();
  hip::Timer unread(0, working, "unread");
  work_for(300, working);
  unread.start();
  work_for(7, working);
  unread.stop();

  ASSERT_EQ(hipStreamBeginCapture(capturing, hipStreamCaptureModeGlobal), hipSuccess);
  {
    hip::Timer captured(0, capturing, "captured");
    captured.start();
    captured.stop();
  }
  static_cast<void>(recorder.summary());  // looks at the unread timers
  EXPECT_EQ(hipStreamEndCapture(capturing, nullptr), hipSuccess);

  hip::mark(working).synchronize();
  const std::string json = recorder.summary().json;
  EXPECT_THAT(json,
              testing::ContainsRegex(R"re("unread \(ns\)"[^}]*"last": *(7000000|7e\+0?6))re"));
  EXPECT_THAT(json, testing::Not(testing::HasSubstr("\"captured")));
}

}  // namespace
}  // namespace kernlap
