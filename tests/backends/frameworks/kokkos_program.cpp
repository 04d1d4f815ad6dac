// An ordinary Kokkos program, which knows nothing of kernlap. With UNBALANCED set, it pops a region
// too many and leaves one open.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>

namespace {

int fences = 0;

double solve() {
  constexpr int size = 1000;
  const Kokkos::View<double*> values("values", size);
  const Kokkos::View<double*> sums("sums", size);
  const int fences_before = fences;
  double total = 0;
  Kokkos::Profiling::pushRegion("solve");
  for (int step = 0; step < 7; ++step) {
    Kokkos::parallel_for("relax", size, [=](int index) { values(index) += index; });
  }
  std::printf("fences around kernels: %d\n", fences - fences_before);
  for (int step = 0; step < 3; ++step) {
    Kokkos::parallel_reduce(
        "norm", size, [=](int index, double& sum) { sum += values(index); }, total);
  }
  Kokkos::parallel_scan("prefix", size, [=](int index, double& sum, bool is_final) {
    sum += values(index);
    sums(index) = is_final ? sum : 0;
  });
  Kokkos::Profiling::popRegion();

  std::uint32_t section = 0;
  Kokkos::Profiling::createProfileSection("output", &section);
  Kokkos::Profiling::startSection(section);
  Kokkos::deep_copy(values, sums);
  Kokkos::Profiling::stopSection(section);
  Kokkos::Profiling::markEvent("done");
  return total;
}

}  // namespace

#if KOKKOS_VERSION < 30500
// This takes the place of the library's function, which has nothing to wait for on the host.
[[gnu::visibility("default")]] void Kokkos::fence() {
  ++fences;
}
#endif

int main(int count, char** words) {
  const Kokkos::ScopeGuard kokkos(count, words);
  if (std::getenv("UNBALANCED") != nullptr) {
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::pushRegion("left open");
  }
  std::printf("%.0f\n", solve());
}
