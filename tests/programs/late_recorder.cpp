// Starts a Recorder only after CUDA is at work, on the stand-in.
// usage: late_recorder TRACE [any word, to let a second client come first]
#include <cuda.h>

#include <cstdio>
#include <kernlap/recorder.hpp>
#include <string>

extern "C" int scripted_cupti_is_taken();
extern "C" void scripted_second_client_starts(int has_own_clock);

namespace {

void launch(std::string& name, unsigned duration_ns) {
  cuLaunchKernel(reinterpret_cast<CUfunction>(name.data()), 1, 1, 1, 1, 1, 1, duration_ns, nullptr,
                 nullptr, nullptr);
}

}  // namespace

int main(int count, char** words) {
  std::string before = "before";
  std::string during = "during";
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxPushCurrent(context);
  launch(before, 1000);
  cuCtxSynchronize();
  const int was_taken = scripted_cupti_is_taken();
  if (count > 2) {
    scripted_second_client_starts(1);
  }

  kernlap::Recorder recorder(words[1]);
  launch(during, 100'000'000);
  recorder.wait();  // for a context whose making the agent did not see
  recorder.stop();
  std::printf("taken before: %d, after: %d\n", was_taken, scripted_cupti_is_taken());
}
