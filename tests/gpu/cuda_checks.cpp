// Small CUDA programs for run.py. The first argument names one, and any others are its numbers.
// It ends with 77 if there is no device.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <kernlap/cuda.hpp>
#include <kernlap/instrument.hpp>
#include <kernlap/recorder.hpp>
#include <string>
#include <thread>

#include "device.hpp"

namespace {

constexpr std::uint64_t ms = 1'000'000;

void launch_many(std::int64_t count, std::uint64_t ns, device::Stream stream = nullptr) {
  for (std::int64_t index = 0; index < count; ++index) {
    device::launch(ns, stream);
  }
}

/// Times 10 ms of work that waits behind 50 ms of other work.
void timers() {
  device::Stream stream = device::new_stream();
  kernlap::cuda::Timer timer(0, stream);
  device::launch(50 * ms, stream);
  timer.start();
  const kernlap::Marker start = kernlap::cuda::mark(stream);
  device::launch(10 * ms, stream);
  const kernlap::Marker end = kernlap::cuda::mark(stream);
  timer.stop();
  const bool was_ready = end.ready();
  std::printf("%ld %ld %ld %d\n", timer.elapsed().count(), (end - start).count(),
              (start - end).count(), was_ready ? 1 : 0);
}

/// Starts to record only when CUDA is at work, so that CUPTI attaches late.
void record_late() {
  launch_many(3, ms);
  device::synchronize();
  kernlap::Recorder recorder("late.klap");
  launch_many(100, ms);
  recorder.wait();
}

void use_the_kernel_instrument() {
  kernlap::KernelInstrument instrument;
  instrument.start();
  launch_many(10, ms);
  instrument.stop();
  std::printf("%zu\n", instrument.launches().size());
}

void overlap_two_streams() {
  device::launch(0);  // this loads the kernel
  device::synchronize();
  launch_many(5, 20 * ms, device::new_stream());
  launch_many(5, 20 * ms, device::new_stream());
}

/// The fault behind the finding pageable_memory, and with pinned memory its cure.
void upload_and_launch(bool is_pinned) {
  for (int round = 0; round < 20; ++round) {
    device::upload(std::size_t{64} << 20, is_pinned);
    device::launch(ms);
  }
}

void launch_and_read() {
  for (int round = 0; round < 100; ++round) {
    device::launch(5 * ms);
    device::read_one_word();
  }
}

/// Prints the seconds that the launches took, after 100 that warm up.
void loop(std::int64_t count, std::uint64_t ns) {
  launch_many(100, ns);
  device::synchronize();
  const auto began = std::chrono::steady_clock::now();
  launch_many(count, ns);
  device::synchronize();
  std::printf("%f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
}

}  // namespace

int main(int count, char** words) {
  if (const device::State state = device::start(); state != device::State::ready) {
    return state == device::State::absent ? 77 : 1;
  }
  const std::string name = count > 1 ? words[1] : "";
  if (name == "probe") {
    device::launch(0);
  } else if (name == "known") {
    launch_many(100, ms);
  } else if (name == "killed") {
    launch_many(100, ms);
    device::synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    std::raise(SIGKILL);
  } else if (name == "reset") {
    launch_many(50, ms);
    device::synchronize();
    device::reset();
    launch_many(50, ms);
  } else if (name == "timers") {
    timers();
  } else if (name == "late") {
    record_late();
  } else if (name == "instrument") {
    use_the_kernel_instrument();
  } else if (name == "streams") {
    overlap_two_streams();
  } else if (name == "graph") {
    device::replay_graph(3, 5);
  } else if (name == "pageable" || name == "pinned") {
    upload_and_launch(name == "pinned");
  } else if (name == "reads") {
    launch_and_read();
  } else if (name == "loop" && count == 4) {
    loop(std::stoll(words[2]), std::stoull(words[3]));
  } else {
    std::fprintf(stderr, "there is no check named '%s'\n", name.c_str());
    return 2;
  }
  return device::synchronize() ? 0 : 1;
}
