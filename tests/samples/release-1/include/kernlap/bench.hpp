// The benchmark harness. Link kernlap::bench. docs/benchmarks.md tells how it measures.
#pragma once

#include "kernlap/kernlap.hpp"

struct _cl_context;
struct _cl_device_id;

namespace kernlap::bench {
namespace detail {
struct Trial;
struct Definition;
}  // namespace detail

enum class Backend { cpu, opencl, cuda, hip };

/// One benchmark at one value of each axis, on one device. Whatever the function does outside
/// measure() is not timed. What it throws fails this one trial. For the calling thread only.
class KERNLAP_API State {
 public:
  explicit State(detail::Trial& trial) : trial_(trial) {}

  /// The value of an axis. Throws Error if there is no such axis.
  [[nodiscard]] std::int64_t integer(std::string_view axis) const;
  [[nodiscard]] const std::string& text(std::string_view axis) const;

  /// For CUDA and HIP it is the current device; launch on its default stream.
  [[nodiscard]] int device_index() const;
  // For OpenCL. The harness owns them; launch on this queue.
  [[nodiscard]] _cl_device_id* opencl_device() const;
  [[nodiscard]] _cl_context* opencl_context() const;
  [[nodiscard]] _cl_command_queue* opencl_queue() const;

  // What one call gets done, for throughput.
  void set_items(double items);
  void set_bytes(double bytes);
  void set_flops(double flops);

  /// Gives this trial up. Return from the function after it.
  void skip(std::string reason);
  /// Before measure(): `is_right` runs once, after the first call has ended. False fails the trial.
  void check(std::function<bool()> is_right);

  /// Calls `call` many times, and blocks until its time is known well enough. It need not wait for
  /// the device, but may. Once in a trial.
  void measure(const std::function<void()>& call);

 private:
  detail::Trial& trial_;
};

using Function = std::function<void(State&)>;

/// A registered benchmark. It runs for every combination of its axes, on every device.
class KERNLAP_API Benchmark {
 public:
  explicit Benchmark(detail::Definition& definition) : definition_(&definition) {}

  /// The CPU unless given.
  Benchmark on(Backend backend) const;
  Benchmark integers(std::string axis, const std::vector<std::int64_t>& values) const;
  /// From 2^first to 2^last.
  Benchmark powers_of_two(std::string axis, int first, int last, int step = 1) const;
  Benchmark strings(std::string axis, std::vector<std::string> values) const;
  /// Flushes the cache before every call, and times each alone.
  Benchmark cold() const;

 private:
  detail::Definition* definition_;
};

/// Before run(), on one thread.
KERNLAP_API Benchmark add(std::string name, Function function);
/// With an axis "type": `names` holds a name for each function, between commas.
KERNLAP_API Benchmark add(std::string name, std::string_view names,
                          std::vector<Function> functions);

/// Runs the benchmarks as the command line says. Returns 0, 1 if one failed, or 2 for bad input.
KERNLAP_API int run(int argc, char** argv);

}  // namespace kernlap::bench

/// KERNLAP_BENCHMARK(saxpy).on(Backend::opencl).powers_of_two("n", 10, 20);
#define KERNLAP_BENCHMARK(function)                                       \
  [[maybe_unused]] static const ::kernlap::bench::Benchmark KERNLAP_JOIN( \
      kernlap_benchmark_, __COUNTER__) = ::kernlap::bench::add(#function, function)

/// For a function template: KERNLAP_BENCHMARK_TYPES(sum, float, double);
#define KERNLAP_BENCHMARK_TYPES(function, ...)                                               \
  [[maybe_unused]] static const ::kernlap::bench::Benchmark KERNLAP_JOIN(kernlap_benchmark_, \
                                                                         __COUNTER__) =      \
      ::kernlap::bench::add(#function, #__VA_ARGS__, []<class... KernlapTypes>() {           \
        return std::vector<::kernlap::bench::Function>{function<KernlapTypes>...};           \
      }.operator()<__VA_ARGS__>())

#define KERNLAP_BENCHMARK_MAIN()              \
  int main(int argc, char** argv) {           \
    return ::kernlap::bench::run(argc, argv); \
  }
