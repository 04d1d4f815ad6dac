// The programs whose stacks and samples benchmarks/stacks.py times. Each prints JSON.
//   stack_costs launch    launches from a stack of 15 frames
//   stack_costs compute   keeps one processor busy
#include <chrono>
#include <ctime>
#include <string_view>

#include "opencl_device.hpp"

namespace {

using Clock = std::chrono::steady_clock;

/// Other programs on the machine do not add to it.
double thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (1e9 * static_cast<double>(time.tv_sec)) + static_cast<double>(time.tv_nsec);
}

/// A write to it after a call keeps the caller's frame on the stack.
volatile int returns = 0;

/// The C library's start-up code and main() are four more frames.
constexpr int own_frames = 11;

template <int Frames>
[[gnu::noinline]] void launch_below(cl_command_queue queue, cl_kernel kernel) {
  if constexpr (Frames == 1) {
    example::launch(queue, kernel, 1);
  } else {
    launch_below<Frames - 1>(queue, kernel);
  }
  returns = Frames;
}

void time_launches(cl_command_queue queue, cl_kernel kernel) {
  constexpr int count = 200'000;
  const double began_ns = thread_cpu_ns();
  for (int launch = 1; launch <= count; ++launch) {
    launch_below<own_frames>(queue, kernel);
    if (launch % 100 == 0) {
      clFinish(queue);
    }
  }
  std::printf("{\"launch_ns\": %f}\n", (thread_cpu_ns() - began_ns) / count);
}

/// Works in equal pieces of about a microsecond. The speed of a shared processor swings too much to
/// show a loss of one percent, so this also adds up the time by which pieces were interrupted.
void time_computing() {
  constexpr int pieces = 300'000;
  constexpr double interrupted_ns = 3000;
  constexpr double another_program_ran_ns = 300'000;
  double lost_ns = 0;
  const double began_ns = thread_cpu_ns();
  Clock::time_point piece_began = Clock::now();
  for (int piece = 0; piece < pieces; ++piece) {
    for (int step = 0; step < 300; ++step) {
      returns = returns + 1;
    }
    const Clock::time_point now = Clock::now();
    const double piece_ns = std::chrono::duration<double, std::nano>(now - piece_began).count();
    lost_ns += piece_ns > interrupted_ns && piece_ns < another_program_ran_ns ? piece_ns : 0;
    piece_began = now;
  }
  const double all_ns = thread_cpu_ns() - began_ns;
  std::printf("{\"ns\": %f, \"interrupted\": %f}\n", all_ns, lost_ns / all_ns);
}

}  // namespace

int main(int argc, char** argv) {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel("kernel void nothing() {}", "nothing");
  if (argc > 1 && std::string_view(argv[1]) == "compute") {
    time_computing();
  } else {
    time_launches(queue, kernel);
  }
}
