// A program without races, to be built with ThreadSanitizer. It records itself, so the collector
// reads in this process what the program's threads write.
#include <chrono>
#include <cstdio>
#include <kernlap/kernlap.hpp>
#include <string>
#include <thread>

int main() {
  const kernlap::Recorder recorder;
  std::thread worker([] {
    for (int round = 0; round < 5; ++round) {
      kernlap::instant("a name that is new in round " + std::to_string(round));
      for (int count = 0; count < 20'000; ++count) {
        KERNLAP_ZONE("step");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
    }
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  static_cast<void>(recorder.summary());
  worker.join();
  std::puts(std::to_string(recorder.summary().zones.at(0).count).c_str());
}
