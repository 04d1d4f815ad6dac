// Uses of the library that need a process of their own. The argument names one.
#include <sys/wait.h>
#include <unistd.h>

#include <kernlap/kernlap.h>

#include <clocale>
#include <iostream>
#include <kernlap/kernlap.hpp>
#include <kernlap/opencl.hpp>
#include <locale>
#include <map>
#include <thread>

#include "opencl_device.hpp"

namespace {

struct Bench {
  explicit Bench(cl_command_queue_properties properties) : queue(device.queue(properties)) {
    example::set_arguments(kernel, cl_long{5'000'000});
    if (cl_mem data = device.floats(4); std::getenv("SCRIPTED") == nullptr) {
      clSetKernelArg(kernel, 1, sizeof data, &data);
    }
    launch();
    clFinish(queue);
  }
  cl_event launch(std::size_t size = 1) const {
    cl_event event = nullptr;
    example::launch(queue, kernel, size, 1, &event);
    return event;
  }

  example::Device device;
  cl_command_queue queue;
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
};

std::int64_t stamp_at(cl_event event, cl_profiling_info which) {
  std::int64_t ns = 0;
  clWaitForEvents(1, &event);
  example::check(clGetEventProfilingInfo(event, which, sizeof ns, &ns, nullptr), "reading a stamp");
  return ns;
}

/// Prints a kernel's own time, then the instrument's, the markers', the timer's, and an outer
/// bound.
void agree(cl_command_queue_properties order) {
  const Bench bench(CL_QUEUE_PROFILING_ENABLE | order);
  kernlap::KernelInstrument instrument;
  kernlap::opencl::Timer timer(bench.queue);
  cl_event before = bench.launch();
  clFinish(bench.queue);
  instrument.start();
  timer.start();
  const kernlap::Marker start = kernlap::opencl::mark(bench.queue);
  start.synchronize();
  cl_event event = bench.launch();
  const kernlap::Marker end = kernlap::opencl::mark(bench.queue);
  timer.stop();
  instrument.stop();
  std::cout << stamp_at(event, CL_PROFILING_COMMAND_END) -
                   stamp_at(event, CL_PROFILING_COMMAND_START)
            << ' ' << instrument.launches().at(0).duration()->count() << ' '
            << (end - start).count() << ' ' << (start - end).count() << ' '
            << timer.elapsed().count() << ' ';
  std::cout << stamp_at(bench.launch(), CL_PROFILING_COMMAND_END) -
                   stamp_at(before, CL_PROFILING_COMMAND_START)
            << ' ' << end.ready() << '\n';
}

void instrument_window() {
  const Bench bench(0);
  kernlap::InstrumentSet set(kernlap::Scale::ms);
  set.add(std::make_unique<kernlap::KernelInstrument>());
  set.add(
      std::make_unique<kernlap::KernelInstrument>(kernlap::KernelInstrument::Report::timestamps));
  cl_event never = clCreateUserEvent(bench.device.context, nullptr);
  const size_t one = 1;
  clEnqueueNDRangeKernel(bench.device.queue(), bench.kernel, 1, nullptr, &one, nullptr, 1, &never,
                         nullptr);
  set.begin_test();
  for (int iteration = 0; iteration < 2; ++iteration) {
    bench.launch();
    KERNLAP_ZONE("conv1");
    set.start();
    {
      KERNLAP_ZONE("im2col");
      bench.launch(4);
      bench.launch(4);
    }
    set.stop();
  }
  set.end_test();
  std::cout << set.json();
}

void many_zones() {
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int step = 0; step < 50'000; ++step) {
        KERNLAP_ZONE("outer");
        KERNLAP_ZONE("inner");
      }
    });
  }
}

void stray_ends() {
  const kernlap_zone zone = kernlap_zone_begin("whole");
  kernlap_zone_end(zone);
  kernlap_zone_end(zone);
  kernlap_range_end(12345);
  kernlap_range_begin("endless range");
  kernlap_zone_begin("endless zone");
}

void pausing() {
  for (int step = 0; step < 10'000; ++step) {
    kernlap::resume();
    kernlap::instant("heard");
    kernlap::pause();
    kernlap::instant("unheard");
  }
}

void forking() {
  kernlap::Recorder recorder("parent.klap");
  kernlap::instant("before");
  if (fork() == 0) {
    recorder = kernlap::Recorder("child.klap");
    kernlap::instant("in child");
    return;
  }
  wait(nullptr);
  kernlap::instant("after");
}

void in_locale() {
  std::locale::global(std::locale(""));
  std::cout.imbue(std::locale());
  std::cout << 1.5 << '\n';
  const kernlap::Recorder recorder;
  const kernlap::StageProfile profile("k", "d", {"only"});
  kernlap::InstrumentSet set;
  set.add(kernlap::wall_clock_instrument());
  set.start();
  profile.start();
  profile.done("only", kernlap::Duration(1'234'567'000));
  kernlap::counter("half", 0.5);
  set.stop();
  std::cout << profile.tables() << "---\n" << set.json() << "---\n" << recorder.summary().json;
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::map<std::string, void (*)()> checks{
      {"agree", [] { agree(0); }},
      {"agree_out_of_order", [] { agree(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }},
      {"instrument_window", instrument_window},
      {"many_zones", many_zones},
      {"stray_ends", stray_ends},
      {"pausing", pausing},
      {"forking", forking},
      {"in_locale", in_locale}};
  checks.at(words[1])();
}
