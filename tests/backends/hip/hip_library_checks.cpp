// Uses the library's tools on the HIP stand-in, without `kernlap run`. Its argument picks the tool.
#include <kernlap/kernlap.hpp>
#include <string_view>

#include "opened_hip.hpp"

namespace {

using opened_hip::call;
using opened_hip::launch;

void record(const char* path) {
  launch("before", 1000);
  launch(nullptr, 1000);
  {
    const kernlap::Recorder recorder(path);
    std::printf("%d ", call("hipGetLastError"));
    KERNLAP_ZONE("step");
    launch("inside", 3'000'000);
    launch("inside", 3'000'000);
    launch(nullptr, 1000);
    recorder.wait();
  }
  std::printf("%d\n", call("hipGetLastError"));
  launch("after", 1000);
  call("hipDeviceSynchronize");
}

void record_before_loading(const char* path) {
  const kernlap::Recorder recorder(path);
  launch("missed", 1000);
}

void measure_kernels() {
  launch("before", 1000);
  kernlap::KernelInstrument kernels;
  kernels.start();
  launch("first", 2'000'000);
  launch("second", 5000);
  call("hipStreamSynchronize", nullptr);
  kernels.stop();
  for (const kernlap::KernelLaunch& it : kernels.launches()) {
    std::printf("%s %lld %llu\n", it.name.c_str(),
                static_cast<long long>(it.duration().value().count()),
                static_cast<unsigned long long>(it.global_size.at(0)));
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string_view tool = words[1];
  if (tool == "recorder") {
    record(words[2]);
  } else if (tool == "early_recorder") {
    record_before_loading(words[2]);
  } else {
    measure_kernels();
  }
}
