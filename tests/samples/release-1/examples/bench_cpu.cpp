// Benchmarks of CPU code, with an axis of each sort.
#include <kernlap/bench.hpp>
#include <numeric>

namespace {

template <class Number>
void sum(kernlap::bench::State& state) {
  const std::vector<Number> numbers(state.integer("n"), 1);  // set-up is not timed
  if (state.text("order") == "tree" && numbers.size() < 1024) {
    state.skip("too short for a tree");
    return;
  }
  const bool in_order = state.text("order") == "plain";
  volatile Number total = 0;
  state.set_bytes(static_cast<double>(numbers.size() * sizeof(Number)));
  state.check([&] { return total == static_cast<Number>(numbers.size()); });
  state.measure([&] {
    total = in_order ? std::accumulate(numbers.begin(), numbers.end(), Number{})
                     : std::reduce(numbers.begin(), numbers.end());
  });
}

KERNLAP_BENCHMARK_TYPES(sum, float, double)
    .powers_of_two("n", 8, 16, 4)
    .strings("order", {"plain", "tree"});

}  // namespace

KERNLAP_BENCHMARK_MAIN()
