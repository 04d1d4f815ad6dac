// What the library's tools cost, beside what they are measured against. Variants take turns, and
// each prints its least time for one use, in nanoseconds, as JSON.
#include <kernlap/kernlap.hpp>
#include <kernlap/opencl.hpp>
#include <map>

#include "base/clock.hpp"
#include "opencl_device.hpp"

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#endif

namespace {

std::map<std::string, double> least_ns;

void time_variant(const std::string& name, int uses, auto use) {
  const std::int64_t began_ns = kernlap::base::monotonic_ns();
  for (int count = 0; count < uses; ++count) {
    use();
    asm volatile("" ::: "memory");
  }
  const double ns = static_cast<double>(kernlap::base::monotonic_ns() - began_ns) / uses;
  least_ns[name] = std::min(least_ns.try_emplace(name, ns).first->second, ns);
}

void vendor_marker_pair(cl_command_queue queue) {
  std::array<cl_event, 2> events{};
  for (cl_event& event : events) {
    clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event);
  }
  clWaitForEvents(2, events.data());
  for (cl_event event : events) {
    cl_ulong ns = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ns, &ns, nullptr);
    clReleaseEvent(event);
  }
}

}  // namespace

int main() {
  const auto source = kernlap::base::best_tick_source();
  constexpr int zones = 1'000'000;  // thirty laps of the ring
  std::uint64_t dropped = 0;
  for (int round = 0; round < 200; ++round) {
    time_variant("two_clock_reads", zones,
                 [&] { asm volatile("" ::"r"(read_ticks(source)), "r"(read_ticks(source))); });
    time_variant("idle_zone", zones, [] { KERNLAP_ZONE("zone"); });
    const kernlap::Recorder recorder("/dev/null");
    time_variant("recorded_zone", zones, [] { KERNLAP_ZONE("zone"); });
    dropped += recorder.summary().dropped;
  }
#ifdef TRACY_ENABLE
  for (int round = 0; round < 15; ++round) {
    time_variant("tracy_zone", zones / 4, [] { ZoneScopedN("zone"); });
  }
#endif
  cl_command_queue queue = example::Device().queue(CL_QUEUE_PROFILING_ENABLE);
  for (int round = 0; round < 100; ++round) {
    time_variant("vendor_marker_pair", 1000, [&] { vendor_marker_pair(queue); });
    time_variant("marker_pair", 1000, [&] {
      const kernlap::Marker start = kernlap::opencl::mark(queue);
      static_cast<void>(kernlap::opencl::mark(queue) - start);
    });
  }
  for (const auto& [name, ns] : least_ns) {
    std::printf("%s\"%s\": %f", name == least_ns.begin()->first ? "{" : ", ", name.c_str(), ns);
  }
  std::printf(", \"dropped\": %llu}\n", static_cast<unsigned long long>(dropped));
}
