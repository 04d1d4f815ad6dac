// The toy's agent, which runs inside the profiled program and records each launch.
#include <array>
#include <cstdlib>

#include "names.hpp"
#include "record/calls_and_work.hpp"
#include "toy_api.hpp"

namespace kernlap::toy {
namespace {

struct Definitions {
  record::Id backend = 0;
  record::Id device = 0;
};

Definitions start_agent() {
  // A launch is written before it returns, so a flush has nothing to wait for.
  record::runtime->add_flusher(backend_name, [](record::Ticks /*from*/, record::Ticks /*to*/) {});
  const record::Id backend = record::define_backend(backend_name, queue_word);
  const record::Id device = record::define(record::Device{.name = record::define_name("Toy Engine"),
                                                          .key = record::define_name("toy 0"),
                                                          .resolution_ns = 1,
                                                          .backend = backend});
  return {backend, device};
}

void record_launch(const ToyLaunch& launch, ToyStamps (*run)(const ToyLaunch* launch)) {
  static const Definitions defined = start_agent();
  const record::Id queue =
      record::define(record::Queue{.number = launch.lane, .device = defined.device});
  const record::Id operation =
      record::define(record::Operation{.kind = model::Kind::kernel,
                                       .backend = defined.backend,
                                       .name = record::define_name(launch.kernel),
                                       .call = record::define_name("toy_launch")});
  const record::CallId call = record::runtime->unique_number();
  const std::array<std::uint64_t, 2> items_in_all_and_in_a_group{launch.items, 1};

  const record::Ticks begin = record::now();
  const ToyStamps stamps = run(&launch);
  const record::Ticks end = record::now();

  // Work that describes itself is kept without its call, so only lost work counts as dropped.
  record::write_call({.backend = defined.backend,
                      .operation = operation,
                      .id = call,
                      .begin = begin,
                      .end = end,
                      .owns = record::OwnedWork::one_kernel,
                      .stack = record::take_stack(operation)});
  if (!record::write_work({.backend = defined.backend,
                           .operation = operation,
                           .queue = queue,
                           .call = call,
                           .clock = record::Clock::device,
                           .stamps = {.start_ns = stamps.start_ns, .end_ns = stamps.end_ns},
                           .sizes = items_in_all_and_in_a_group})) {
    record::runtime->count_dropped(1, 0);
  }
}

}  // namespace
}  // namespace kernlap::toy

void toy_tool_launch(const ToyLaunch* launch, ToyStamps (*run)(const ToyLaunch* launch)) {
  static const bool skips_lane_0 = std::getenv(kernlap::toy::skip_lane_0_variable) != nullptr;
  const bool is_skipped = skips_lane_0 && launch->lane == 0;
  if (!is_skipped && kernlap::record::connect() && kernlap::record::is_recording()) {
    kernlap::toy::record_launch(*launch, run);
  } else {
    run(launch);
  }
}
