// For each finding, a program with the fault and its cured twin.
//   kernlap run -- example_faults wait_per_launch
//   kernlap run -- example_faults wait_per_launch cured
// Pageable memory is CUDA's fault alone; tests/gpu/cuda_checks.cu has that pair.
#include <chrono>
#include <kernlap/zone.hpp>
#include <map>
#include <string>
#include <thread>

#include "opencl_device.hpp"

namespace {

using namespace std::chrono_literals;

/// One device with the spin kernel. A round takes a few nanoseconds on a CPU.
struct Workshop {
  explicit Workshop(std::size_t index = 0) : device(index) {}

  void launch(long rounds, std::size_t groups = 64, std::size_t group_size = 1) const {
    example::set_arguments(kernel, cl_long{rounds}, data);
    example::launch(queue, kernel, groups * group_size, group_size);
  }
  void write(const void* from, std::size_t offset, std::size_t bytes) const {
    example::check(
        clEnqueueWriteBuffer(queue, data, CL_FALSE, offset, bytes, from, 0, nullptr, nullptr),
        "writing");
  }
  void wait() const { example::check(clFinish(queue), "clFinish"); }

  static constexpr std::size_t floats = 1 << 22;
  example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  cl_mem data = device.floats(floats);
};

void wait_per_launch(const Workshop& shop, bool cured) {
  for (int step = 0; step < 8000; ++step) {
    shop.launch(40);
    if (!cured) {
      shop.wait();
    }
  }
}

void host_busy(const Workshop& shop, bool cured) {
  for (int step = 0; step < 20; ++step) {
    shop.launch(200'000);
    cured ? clFlush(shop.queue) : clFinish(shop.queue);
    KERNLAP_ZONE("load next batch");
    std::this_thread::sleep_for(15ms);
  }
}

void short_kernels(const Workshop& shop, bool cured) {
  for (int step = 0; step < (cured ? 30 : 30'000); ++step) {
    shop.launch(1, cured ? 1000 : 1);
  }
}

void transfers_dominate(const Workshop& shop, bool cured) {
  const std::vector<float> table(Workshop::floats, 1);
  for (int step = 0; step < 100; ++step) {
    if (step == 0 || !cured) {
      shop.write(table.data(), 0, table.size() * sizeof(float));
    }
    shop.launch(2000);
  }
  shop.wait();
}

void tiny_transfers(const Workshop& shop, bool cured) {
  const std::vector<float> values(30'000, 1);
  const std::size_t step = cured ? values.size() : 1;
  for (std::size_t at = 0; at < values.size(); at += step) {
    shop.write(&values[at], at * sizeof(float), step * sizeof(float));
  }
  shop.launch(50'000);
  shop.wait();
}

void repeated_builds(const Workshop& shop, bool cured) {
  for (int step = 0; step < 8; ++step) {
    if (!cured) {
      clReleaseKernel(shop.device.kernel(example::spin_source, "spin"));
    }
    shop.launch(50'000);
  }
}

/// A value of the moment is baked into the source, so no cache can help.
void builds_dominate(const Workshop& shop, bool cured) {
  const auto moment = std::chrono::system_clock::now().time_since_epoch().count();
  for (int step = 0; step < 6; ++step) {
    const std::string options = "-DSEED=" + std::to_string(moment + step);
    if (!cured) {
      clReleaseKernel(shop.device.kernel(example::spin_source, "spin", options.c_str()));
    }
    shop.launch(50'000);
  }
}

/// The first launch computes a table that could have been loaded.
void slow_first_launch(const Workshop& shop, bool cured) {
  for (int step = 0; step < 20; ++step) {
    shop.launch(step == 0 && !cured ? 2'000'000 : 10'000);
  }
}

/// Each step goes over all the steps before it again.
void slowing_kernel(const Workshop& shop, bool cured) {
  for (int step = 1; step <= 64; ++step) {
    shop.launch(cured ? 3000 : 3000 * step);
  }
}

/// Every third launch gets data that sends it down a slow path.
void two_speeds(const Workshop& shop, bool cured) {
  for (int step = 1; step <= 90; ++step) {
    shop.launch(step % 3 == 0 && !cured ? 200'000 : 5000);
  }
}

void device_underused(const Workshop& shop, bool cured) {
  for (int step = 0; step < 10; ++step) {
    cured ? shop.launch(200'000, 64, 1) : shop.launch(200'000, 1, 64);
  }
}

/// It takes two devices that can work at once, as POCL_DEVICES="pthread basic" gives. Two pthread
/// devices would share their threads.
void device_imbalance(const Workshop& shop, bool cured) {
  const Workshop second(1);
  for (int step = 0; step < 10; ++step) {
    shop.launch(cured ? 200'000 : 380'000);
    second.launch(cured ? 200'000 : 20'000);
  }
  second.wait();
}

/// Under mpirun -np 2.
void rank_imbalance(const Workshop& shop, bool cured) {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const long uneven = rank != nullptr && std::string(rank) == "1" ? 380'000 : 20'000;
  for (int step = 0; step < 10; ++step) {
    shop.launch(cured ? 200'000 : uneven);
  }
}

}  // namespace

int main(int argc, char** argv) {
#define NAMED(function) {#function, function}
  const std::map<std::string, void (*)(const Workshop&, bool)> programs{
      NAMED(wait_per_launch),    NAMED(host_busy),         NAMED(short_kernels),
      NAMED(transfers_dominate), NAMED(tiny_transfers),    NAMED(repeated_builds),
      NAMED(builds_dominate),    NAMED(slow_first_launch), NAMED(slowing_kernel),
      NAMED(two_speeds),         NAMED(device_underused),  NAMED(device_imbalance),
      NAMED(rank_imbalance)};
  if (argc < 2 || !programs.contains(argv[1])) {
    for (const auto& [name, program] : programs) {
      std::puts(name.c_str());
    }
    return argc < 2 ? 0 : 2;
  }
  const Workshop shop;
  programs.at(argv[1])(shop, argc > 2);
  shop.wait();
}
