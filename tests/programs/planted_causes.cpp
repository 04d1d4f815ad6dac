// Programs with one planted cause each, their cured twins, and healthy programs. None has a zone.
//   planted_causes NAME [cured]
// It prints how many nanoseconds its main part took. A comment "cause: NAME" marks the line that a
// finding must name. PLANTED_STEPS scales the number of steps, which is 20 otherwise.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "opencl_device.hpp"

namespace {

using namespace std::chrono_literals;
using example::check;

const int steps = std::getenv("PLANTED_STEPS") ? std::atoi(std::getenv("PLANTED_STEPS")) : 20;

/// One device with the spin kernel, which has run once. A round takes about a nanosecond.
struct Bench {
  explicit Bench(std::size_t groups_in_launch) : groups(groups_in_launch) {
    launch(1);
    wait();
  }

  void launch(long rounds) const {
    example::set_arguments(kernel, cl_long{rounds / static_cast<long>(groups)}, data);
    example::launch(queue, kernel, groups, 1);
  }
  void wait() const { check(clFinish(queue), "clFinish"); }

  static constexpr std::size_t floats = 1 << 22;
  std::size_t groups;
  example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  cl_mem data = device.floats(floats);
  std::vector<float> table = std::vector<float>(floats, 1);
};

constexpr long short_step = 1'000'000;
constexpr long long_step = 10'000'000;

[[gnu::noinline]] void shuffle_batch() {
  static volatile std::uint64_t state = 1;
  // clang-format off
  for (int round = 0; round < 6'000'000; ++round) { state = (state * 6364136223846793005) + 1; }  // cause: host_loop
  // clang-format on
}

[[gnu::noinline]] void poll_for_input() {
  check(usleep(12'000), "usleep");  // cause: sleep
}

[[gnu::noinline]] void read_batch(int file, std::vector<char>& batch) {
  for (int part = 0; part < 8; ++part) {
    const auto bytes = pread(file, batch.data(), batch.size(), 0);  // cause: file_read
    check(bytes > 0 ? 0 : -1, "pread");
  }
}

[[gnu::noinline]] void log_step(std::mutex& log_mutex) {
  const std::lock_guard lock(log_mutex);  // cause: lock
}

/// Launches, waits, and then lets the host work.
void take_turns(const Bench& bench, bool cured, auto host_work) {
  for (int step = 0; step < steps; ++step) {
    bench.launch(short_step);
    bench.wait();
    if (!cured) {
      host_work();
    }
  }
}

void host_loop(const Bench& bench, bool cured) {
  take_turns(bench, cured, shuffle_batch);
}

void nap(const Bench& bench, bool cured) {
  take_turns(bench, cured, poll_for_input);
}

void file_read(const Bench& bench, bool cured) {
  std::vector<char> batch(8 << 20, 1);
  std::FILE* file = std::tmpfile();
  check(std::fwrite(batch.data(), batch.size(), 1, file) == 1 ? std::fflush(file) : -1, "fwrite");
  take_turns(bench, cured, [&] { read_batch(fileno(file), batch); });
  std::fclose(file);
}

void lock(const Bench& bench, bool cured) {
  std::mutex log_mutex;
  std::atomic<bool> is_done = false;
  std::thread writer([&] {
    while (!is_done) {
      log_mutex.lock();
      std::this_thread::sleep_for(15ms);
      log_mutex.unlock();
      std::this_thread::sleep_for(200us);
    }
  });
  take_turns(bench, cured, [&] { log_step(log_mutex); });
  is_done = true;
  writer.join();
}

void wait_per_launch(const Bench& bench, bool cured) {
  for (int step = 0; step < 400 * steps; ++step) {
    bench.launch(4000);
    if (!cured) {
      check(clFinish(bench.queue), "clFinish");  // cause: wait_per_launch
    }
  }
}

void rebuild(const Bench& bench, bool cured) {
  const char* source = example::spin_source;
  for (int step = 0; step < steps / 2; ++step) {
    if (!cured) {
      cl_program program =
          clCreateProgramWithSource(bench.device.context, 1, &source, nullptr, nullptr);
      check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), "build");  // cause: rebuild
      clReleaseProgram(program);
    }
    bench.launch(short_step);
    bench.wait();
  }
}

void allocation(const Bench& bench, bool cured) {
  std::vector<float> zeros(3 * Bench::floats);
  const std::size_t bytes = zeros.size() * sizeof(float);
  const cl_mem_flags flags = CL_MEM_COPY_HOST_PTR;
  cl_context context = bench.device.context;
  for (int step = 0; step < steps; ++step) {
    cl_mem scratch = nullptr;
    if (!cured) {
      scratch = clCreateBuffer(context, flags, bytes, zeros.data(), nullptr);  // cause: allocation
    }
    bench.launch(short_step);
    bench.wait();
    if (!cured) {
      clReleaseMemObject(scratch);
    }
  }
}

void needless_copies(const Bench& bench, bool cured) {
  const std::size_t bytes = bench.table.size() * sizeof(float);
  for (int step = 0; step < 5 * steps; ++step) {
    if (step == 0 || !cured) {
      check(clEnqueueWriteBuffer(bench.queue, bench.data, CL_TRUE, 0,  // cause: needless_copies
                                 bytes, bench.table.data(), 0, nullptr, nullptr),
            "writing");
    }
    bench.launch(short_step / 5);
  }
}

void tiny_copies(const Bench& bench, bool cured) {
  const std::size_t count = 400 * static_cast<std::size_t>(steps);
  const std::size_t stride = cured ? count : 1;
  for (std::size_t at = 0; at < count; at += stride) {
    check(clEnqueueWriteBuffer(bench.queue, bench.data, CL_TRUE,  // cause: tiny_copies
                               at * sizeof(float), stride * sizeof(float), &bench.table[at], 0,
                               nullptr, nullptr),
          "writing");
  }
  bench.launch(long_step);
}

void tiny_kernels(const Bench& bench, bool cured) {
  const int launches = cured ? 1 : 1000 * steps;
  const std::size_t one = 1;
  example::set_arguments(bench.kernel, cl_long{10 * 1000 * steps / launches}, bench.data);
  for (int step = 0; step < launches; ++step) {
    check(clEnqueueNDRangeKernel(bench.queue, bench.kernel, 1,  // cause: tiny_kernels
                                 nullptr, &one, &one, 0, nullptr, nullptr),
          "launching");
  }
}

/// Two queues each have work for one core, and each launch waits for the other queue's last.
void queue_chain(const Bench& bench, bool cured) {
  const std::array queues{bench.queue, bench.device.queue()};
  const std::array buffers{bench.device.floats(1), bench.device.floats(1)};
  const std::size_t one = 1;
  cl_event previous = nullptr;
  for (int step = 0; step < 2 * steps; ++step) {
    example::set_arguments(bench.kernel, cl_long{long_step / 2}, buffers.at(step % 2));
    const cl_uint count = previous != nullptr && !cured ? 1 : 0;
    cl_event event = nullptr;
    check(clEnqueueNDRangeKernel(queues.at(step % 2), bench.kernel,  // cause: queue_chain
                                 1, nullptr, &one, &one, count, count != 0 ? &previous : nullptr,
                                 &event),
          "launching");
    previous = event;
  }
  check(clFinish(queues[1]), "clFinish");
}

/// The host enqueues all its work, and waits once.
void healthy_deep_queue(const Bench& bench, bool /*cured*/) {
  for (int step = 0; step < steps; ++step) {
    bench.launch(2 * long_step);
  }
}

/// The host sleeps in each step too, but the device has work meanwhile.
void healthy_overlap(const Bench& bench, bool /*cured*/) {
  for (int step = 0; step < steps / 2; ++step) {
    bench.launch(4 * long_step);
    clFlush(bench.queue);
    std::this_thread::sleep_for(5ms);
    bench.wait();
  }
}

/// The host reads a result after each launch, but the launches are long.
void healthy_long_steps(const Bench& bench, bool /*cured*/) {
  for (int step = 0; step < steps; ++step) {
    bench.launch(2 * long_step);
    float result = 0;
    check(clEnqueueReadBuffer(bench.queue, bench.data, CL_TRUE, 0, sizeof result, &result, 0,
                              nullptr, nullptr),
          "reading");
  }
}

}  // namespace

int main(int argc, char** argv) {
#define NAMED(function) {#function, function}
  const std::map<std::string, void (*)(const Bench&, bool)> programs{
      NAMED(host_loop),       {"sleep", nap},
      NAMED(file_read),       NAMED(lock),
      NAMED(wait_per_launch), NAMED(rebuild),
      NAMED(allocation),      NAMED(needless_copies),
      NAMED(tiny_copies),     NAMED(queue_chain),
      NAMED(tiny_kernels),    NAMED(healthy_deep_queue),
      NAMED(healthy_overlap), NAMED(healthy_long_steps)};
  if (argc < 2 || !programs.contains(argv[1])) {
    std::fputs("usage: planted_causes NAME [cured]\n", stderr);
    return 2;
  }
  const std::string name = argv[1];
  const Bench bench(name == "queue_chain" || name == "tiny_kernels" ? 1 : 64);
  const auto began = std::chrono::steady_clock::now();
  programs.at(argv[1])(bench, argc > 2);
  bench.wait();
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - began;
  std::puts(std::to_string(took.count()).c_str());
}
