// Launches many kernels, for tests and benchmarks. Its arguments are NAME=VALUE:
//   count    launches of each thread     threads  how many        queues  1 for a shared queue
//   batch    launches between two waits  work     argument 0      order   0 for out of order
//   blocked  launches that first go on a queue of their own, behind a user event that is never set
//   wait     finish, events, read, poll, callback, flush; or by_hand, which reads each event's
//   stamps journal  a file in which two 64-bit counters follow the launches enqueued and waited for
// It prints the loop's time, its peak memory, and with by_hand the kernels' total.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "opencl_device.hpp"

namespace {

using example::check;

struct Plan {
  std::map<std::string, std::string> settings;

  [[nodiscard]] long number(const std::string& name, long usual) const {
    return settings.contains(name) ? std::stol(settings.at(name)) : usual;
  }
  [[nodiscard]] std::string text(const std::string& name, const char* usual) const {
    return settings.contains(name) ? settings.at(name) : usual;
  }
};

struct Journal {
  std::atomic<std::uint64_t> enqueued;
  std::atomic<std::uint64_t> waited;
};

std::atomic<std::uint64_t> total_ns = 0;

void read_stamps(const std::vector<cl_event>& events) {
  std::uint64_t sum_ns = 0;
  for (cl_event event : events) {
    std::array<cl_ulong, 4> stamps{};
    for (cl_uint which = 0; which < stamps.size(); ++which) {
      check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + which, sizeof(cl_ulong),
                                    &stamps[which], nullptr),
            "reading a stamp");
    }
    sum_ns += stamps[3] - stamps[2];
    clReleaseEvent(event);
  }
  total_ns.fetch_add(sum_ns, std::memory_order_relaxed);
}

void wait_for_events(const std::string& how, cl_command_queue queue,
                     const std::vector<cl_event>& events) {
  std::atomic<std::size_t> called = 0;
  clFlush(queue);
  for (cl_event event : events) {
    for (cl_int status = CL_QUEUED; how == "poll" && status > CL_COMPLETE;) {
      check(
          clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
          "polling");
    }
    if (how == "callback") {
      const auto count = [](cl_event, cl_int, void* counter) {
        ++*static_cast<decltype(called)*>(counter);
      };
      check(clSetEventCallback(event, CL_COMPLETE, count, &called), "clSetEventCallback");
    }
  }
  while (how == "callback" && called != events.size()) {
    std::this_thread::yield();
  }
  if (how == "events") {
    check(clWaitForEvents(static_cast<cl_uint>(events.size()), events.data()), "clWaitForEvents");
  }
  for (cl_event event : events) {
    clReleaseEvent(event);
  }
}

void launch_all(const Plan& plan, cl_command_queue queue, cl_kernel kernel, cl_mem buffer,
                Journal* journal) {
  const std::string how = plan.text("wait", "finish");
  const bool by_hand = how == "by_hand";
  const bool finishes = by_hand || how == "finish";
  const bool wants_events = how != "finish" && how != "read" && how != "flush";
  const long count = plan.number("count", 100);
  const long batch = plan.number("batch", 100);
  std::vector<cl_event> events;
  for (long done = 0; done < count; done += batch) {
    const long launches = std::min(batch, count - done);
    events.resize(wants_events ? launches : 0);
    for (long index = 0; index < launches; ++index) {
      example::launch(queue, kernel, 1, 0, wants_events ? &events[index] : nullptr);
      if (journal != nullptr) {
        ++journal->enqueued;
      }
    }
    if (finishes) {
      check(clFinish(queue), "clFinish");
    } else if (float value = 0; how == "read") {
      check(
          clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr),
          "reading");
    } else {
      wait_for_events(how, queue, events);
    }
    if (by_hand) {
      read_stamps(events);
    }
    if (journal != nullptr) {
      journal->waited += launches;
    }
  }
}

Journal* open_journal(const std::string& path) {
  const int file = path.empty() ? -1 : open(path.c_str(), O_RDWR);
  return file < 0 ? nullptr
                  : static_cast<Journal*>(mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE,
                                               MAP_SHARED, file, 0));
}

/// getrusage would also count the parent's memory, from before the exec.
long peak_kib() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kib;
  return kib;
}

}  // namespace

int main(int count, char** words) {
  Plan plan;
  for (const std::string word : std::vector<const char*>(words + 1, words + count)) {
    plan.settings[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  const example::Device device;
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  cl_mem buffer = device.floats(1);
  example::set_arguments(kernel, cl_long{plan.number("work", 0)});
  // To the scripted driver, a second argument would be a fault.
  if (std::getenv("SCRIPTED") == nullptr) {
    check(clSetKernelArg(kernel, 1, sizeof buffer, &buffer), "clSetKernelArg");
  }
  if (const long blocked = plan.number("blocked", 0); blocked != 0) {
    cl_command_queue stuck = device.queue();
    cl_event never = clCreateUserEvent(device.context, nullptr);
    check(clEnqueueMarkerWithWaitList(stuck, 1, &never, nullptr), "blocking a queue");
    for (long index = 0; index < blocked; ++index) {
      example::launch(stuck, kernel, 1);
    }
  }
  std::vector<cl_command_queue> queues(plan.number("queues", plan.number("threads", 1)));
  for (cl_command_queue& queue : queues) {
    queue =
        device.queue((plan.text("wait", "") == "by_hand" ? CL_QUEUE_PROFILING_ENABLE : 0) |
                     (plan.number("order", 1) == 0 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0));
  }
  Journal* journal = open_journal(plan.text("journal", ""));

  const auto began = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads;
    for (long index = 0; index < plan.number("threads", 1); ++index) {
      threads.emplace_back(
          [&, index] { launch_all(plan, queues[index % queues.size()], kernel, buffer, journal); });
    }
  }
  const std::chrono::nanoseconds loop = std::chrono::steady_clock::now() - began;
  std::printf(R"({"loop_ns": %lld, "peak_kib": %ld, "total_ns": %llu})"
              "\n",
              static_cast<long long>(loop.count()), peak_kib(),
              static_cast<unsigned long long>(total_ns));
}
