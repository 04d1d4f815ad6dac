// Timers, markers and instruments on a real OpenCL driver. The argument names a check, which prints
// what kernlap measured beside the driver's own stamps. tests/end_to_end/test_timers.py judges
// them.
#include <sys/wait.h>
#include <unistd.h>

#include <kernlap/kernlap.h>

#include <iostream>
#include <kernlap/kernlap.hpp>
#include <kernlap/opencl.hpp>
#include <map>

#include "opencl_device.hpp"

namespace {

namespace opencl = kernlap::opencl;

constexpr cl_command_queue_properties out_of_order =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// A device with a kernel that has run once, so that no check includes its compilation.
class Spinner {
 public:
  Spinner() {
    launch(queue);
    clFinish(queue);
  }

  /// 200,000 rounds take some hundreds of microseconds.
  cl_event launch(cl_command_queue on, cl_long rounds = 200'000, cl_event after = nullptr) const {
    // Kernels that share a buffer may be kept in order by the driver.
    example::set_arguments(kernel, rounds, device.floats(1));
    const size_t one = 1;
    cl_event event = nullptr;
    example::check(
        clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &one, &one, after != nullptr ? 1 : 0,
                               after != nullptr ? &after : nullptr, &event),
        "clEnqueueNDRangeKernel");
    return event;
  }

  [[nodiscard]] cl_event user_event() const { return clCreateUserEvent(device.context, nullptr); }

  example::Device device;
  cl_command_queue queue = device.queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
};

std::int64_t stamp_ns(cl_event event, cl_profiling_info which) {
  std::int64_t ns = 0;
  clWaitForEvents(1, &event);
  example::check(clGetEventProfilingInfo(event, which, sizeof ns, &ns, nullptr), "reading a stamp");
  return ns;
}

std::int64_t start_ns(cl_event event) {
  return stamp_ns(event, CL_PROFILING_COMMAND_START);
}

std::int64_t end_ns(cl_event event) {
  return stamp_ns(event, CL_PROFILING_COMMAND_END);
}

void print_error_of(const auto& attempt) {
  try {
    attempt();
    std::cout << "no error\n";
  } catch (const kernlap::Error& error) {
    std::cout << error.what() << '\n';
  }
}

/// Each line has a kernel's own time, what was measured around it, and the time from the end of the
/// kernel before to the start of the kernel after. Timers and markers take turns.
void around_a_kernel_out_of_order() {
  const Spinner spinner;
  cl_command_queue queue = spinner.device.queue(out_of_order);
  opencl::Timer timer(queue);
  for (int round = 0; round < 40; ++round) {
    cl_event before = spinner.launch(queue, 600'000);
    cl_event inside = nullptr;
    cl_event after = nullptr;
    kernlap::Duration measured{};
    if (round % 2 == 0) {
      timer.start();
      inside = spinner.launch(queue);
      timer.stop();
      after = spinner.launch(queue, 600'000);
      measured = timer.elapsed();
    } else {
      const kernlap::Marker start = opencl::mark(queue);
      inside = spinner.launch(queue);
      const kernlap::Marker end = opencl::mark(queue);
      after = spinner.launch(queue, 600'000);
      measured = end - start;
    }
    std::cout << end_ns(inside) - start_ns(inside) << ' ' << measured.count() << ' '
              << start_ns(after) - end_ns(before) << '\n';
  }
}

void across_two_queues() {
  const Spinner spinner;
  cl_command_queue second = spinner.device.queue(CL_QUEUE_PROFILING_ENABLE);
  cl_event producer = spinner.launch(spinner.queue);
  const kernlap::Marker start = opencl::mark(spinner.queue);
  cl_event consumer = spinner.launch(second, 200'000, producer);
  const kernlap::Marker end = opencl::mark(second);
  print_error_of([&] { return end - start; });
  print_error_of([&] { return opencl::end_of(consumer) - start; });

  std::cout << end_ns(consumer) - start_ns(consumer) << ' '
            << (opencl::end_of(consumer) - opencl::start_of(consumer)).count() << '\n';
  std::cout << end_ns(consumer) - start_ns(producer) << ' '
            << (opencl::end_of(consumer) - opencl::start_of(producer)).count() << '\n';
}

/// The second kernel must overtake the first, or this never ends.
void events_order_nothing() {
  const Spinner spinner;
  cl_command_queue queue = spinner.device.queue(out_of_order);
  cl_event gate = spinner.user_event();
  const kernlap::Marker held = opencl::end_of(spinner.launch(queue, 1, gate));
  cl_event event = spinner.launch(queue);
  const std::int64_t own_ns = end_ns(event) - start_ns(event);
  const kernlap::Marker start = opencl::start_of(event);
  const kernlap::Marker end = opencl::end_of(event);
  clReleaseEvent(event);
  std::cout << own_ns << ' ' << (end - start).count() << ' ' << held.ready() << '\n';
  clSetUserEventStatus(gate, CL_COMPLETE);
  held.synchronize();

  print_error_of([&] { return opencl::start_of(gate); });
  print_error_of([&] { return opencl::start_of(nullptr); });
  print_error_of([&] { return opencl::end_of(spinner.launch(spinner.device.queue())); });
}

/// Stops timers in every way, and reads only one. Prints each label with its kernel's own time, or
/// for the one that is read, with its reading.
void unread_timers() {
  const Spinner spinner;
  const kernlap::Recorder recorder("own.klap");
  // Until this is set no work can end, so a timer that blocked would block for ever.
  cl_event gate = spinner.user_event();
  std::multimap<std::string, cl_event> kernels;
  const auto time_a_kernel = [&](kernlap::Timer& timer, const char* label) {
    timer.start();
    kernels.emplace(label, spinner.launch(spinner.queue, 200'000, gate));
    timer.stop();
  };
  {
    opencl::Timer destroyed(spinner.queue, "destroyed");
    time_a_kernel(destroyed, "destroyed");
  }
  opencl::Timer reused(spinner.queue, "reused");
  for (int round = 0; round < 5; ++round) {
    time_a_kernel(reused, "reused");
  }
  kernlap_timer* leaked = nullptr;
  kernlap_timer_create_opencl(spinner.queue, &leaked);
  kernlap_timer_start(leaked);
  kernels.emplace("timer", spinner.launch(spinner.queue));
  kernlap_timer_stop(leaked);
  kernlap::cpu::Timer on_host("on host");
  on_host.start();
  on_host.stop();
  if (fork() == 0) {
    const kernlap::Recorder in_child;
    std::cout << "child " << in_child.summary().json.find("reused") + 1 << '\n' << std::flush;
    _exit(0);
  }
  wait(nullptr);

  clSetUserEventStatus(gate, CL_COMPLETE);
  for (const auto& [label, event] : kernels) {
    std::cout << label << ' ' << end_ns(event) - start_ns(event) << '\n';
  }
  opencl::Timer read(spinner.queue, "read");
  time_a_kernel(read, "read");
  std::cout << "read " << read.elapsed().count() << '\n';
}

/// The timer outlives main, and nothing waits for its stop.
void timer_at_exit() {
  const Spinner spinner;
  static auto* const timer = new opencl::Timer(spinner.queue, "last");
  timer->start();
  cl_event event = spinner.launch(spinner.queue);
  std::cout << end_ns(event) - start_ns(event) << '\n';
  timer->stop();
}

void timer_of_endless_work() {
  const Spinner spinner;
  const kernlap::Recorder recorder("own.klap");
  opencl::Timer timer(spinner.queue, "endless");
  timer.start();
  spinner.launch(spinner.queue, 1, spinner.user_event());
  timer.stop();
}

/// Prints the number of launches, or the error, of each iteration, and each test's first
/// measurement.
void instrument_across_a_pause() {
  const Spinner spinner;
  kernlap::KernelInstrument instrument;
  const auto iterate = [&](const auto& in_the_middle) {
    instrument.start();
    spinner.launch(spinner.queue);
    in_the_middle();
    spinner.launch(spinner.queue);
    instrument.stop();
    print_error_of([&] { std::cout << instrument.launches().size() << " launches, "; });
  };
  instrument.begin_test();
  iterate([&] {
    kernlap::pause();
    spinner.launch(spinner.queue);
    kernlap::resume();
  });
  kernlap::pause();
  iterate([] {});
  kernlap::resume();
  iterate([] {});
  for (int test = 0; test < 2; ++test) {
    const kernlap::Measurement first = instrument.test_measurements(kernlap::Scale::ns).front();
    std::cout << first.name << ": " << first.cause << '\n';
    instrument.begin_test();
    iterate([] {});
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::map<std::string, void (*)()> checks{
      {"around_a_kernel_out_of_order", around_a_kernel_out_of_order},
      {"across_two_queues", across_two_queues},
      {"events_order_nothing", events_order_nothing},
      {"unread_timers", unread_timers},
      {"timer_at_exit", timer_at_exit},
      {"timer_of_endless_work", timer_of_endless_work},
      {"instrument_across_a_pause", instrument_across_a_pause}};
  checks.at(words[1])();
}
