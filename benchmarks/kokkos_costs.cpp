// What a Kokkos region costs with and without the agent, beside a zone. It prints the least time of
// each in nanoseconds, as JSON, and is run under `kernlap run`.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <impl/Kokkos_Profiling.hpp>
#include <kernlap/zone.hpp>
#include <string>

// Kokkos_Core.hpp would take ten times as long to compile.
namespace Kokkos {  // NOLINT(readability-identifier-naming)
void initialize(int& count, char** words);
void finalize();
}  // namespace Kokkos

namespace {

void keep_least(double& least_ns, auto use) {
  constexpr int uses = 200'000;
  const auto began = std::chrono::steady_clock::now();
  for (int count = 0; count < uses; ++count) {
    use();
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - began;
  least_ns = std::min(least_ns, time.count() / uses);
}

}  // namespace

int main(int count, char** words) {
  Kokkos::initialize(count, words);
  const std::string label = "halo exchange";
  const auto region = [&] {
    Kokkos::Profiling::pushRegion(label);
    Kokkos::Profiling::popRegion();
  };
  double zone_ns = 1e9;
  double alone_ns = 1e9;
  double recorded_ns = 1e9;
  for (int round = 0; round < 50; ++round) {
    keep_least(zone_ns, [] { KERNLAP_ZONE("zone"); });
    keep_least(recorded_ns, region);
    Kokkos::Tools::Experimental::pause_tools();
    keep_least(alone_ns, region);
    Kokkos::Tools::Experimental::resume_tools();
  }
  std::printf("{\"zone\": %f, \"alone\": %f, \"kernlap\": %f}\n", zone_ns, alone_ns, recorded_ns);
  Kokkos::finalize();
}
