// Call sites, operators, steps, graphs, memory, occupancy and communication, on runs whose figures
// are known beforehand.
#include <gmock/gmock.h>

#include <random>

#include "analyze/steps.hpp"
#include "analyze/totals/stored_totals.hpp"
#include "made_run.hpp"
#include "model/attribute_keys.hpp"

namespace kernlap::analyze {
namespace {

/// One process with one device, whose events go straight into an accumulator.
struct BuiltRun {
  explicit BuiltRun(Grouping by = Grouping::none) : grouping(by), accumulator(by) {}

  model::Site kernel(std::string_view name, model::Id zone = 0) {
    model::Site site = builder.command_site(model::Kind::kernel, name, queue, thread);
    site.call = builder.name("launch");
    site.zone = zone;
    return site;
  }

  void launch(const model::Site& site, std::int64_t start_ns, std::int64_t length_ns,
              model::CallId id = 0) {
    builder.add_command(site, {.status = model::Status::timed,
                               .call_begin_ns = start_ns - 10,
                               .call_end_ns = start_ns - 3,
                               .start_ns = start_ns,
                               .end_ns = start_ns + length_ns,
                               .id = id});
  }

  /// The stack of a function of the user's that calls a wrapper library.
  model::Id stack_of(std::string_view function, std::uint32_t line) {
    const model::Id caller = builder.stack(
        0, {.function = builder.name(function), .file = builder.name("src/app.cpp"), .line = line});
    return builder.stack(caller, {.function = builder.name("wrapper"), .is_library = true});
  }

  TraceSummary summary(bool through_stored_totals = false) {
    builder.finish();
    RunTotals totals = accumulator.take_totals(builder.catalog(), {});
    if (through_stored_totals) {
      totals = restore_totals(store_totals(totals, klap::encoded_size), "made");
    }
    return summarize(builder.catalog(), std::move(totals), accumulator.progress(), grouping);
  }

  Grouping grouping;
  TotalsAccumulator accumulator;
  model::Builder builder{{}, accumulator};
  model::Id process = builder.process(1, "made");
  model::Id thread = builder.thread(process, 1);
  model::Id device = builder.device({.name = "GPU", .compute_units = 80});
  model::Id queue = builder.queue(process, device, 1);
};

/// `often` launches 3,000 kernels of 100 ns, and `seldom` 1,000 of 900 ns. The first 200 launches
/// have stacks, and one in eight of the others.
void launch_from_two_places(BuiltRun& run) {
  std::mt19937 random(1);
  for (int launch = 0; launch < 4000; ++launch) {
    const bool is_seldom = launch >= 3000;
    model::Site site = run.kernel("k");
    if (launch < 200 || random() % 8 == 0) {
      site.stack = is_seldom ? run.stack_of("seldom", 20) : run.stack_of("often", 10);
    }
    run.launch(site, (launch + 1) * us, is_seldom ? 900 : 100);
  }
}

TEST(CallSites, EstimatesSumToTheTrueFiguresAlsoWhenStored) {
  for (const bool is_stored : {false, true}) {
    BuiltRun run;
    launch_from_two_places(run);
    const TraceSummary summary = run.summary(is_stored);
    ASSERT_EQ(summary.kernels.size(), 1);
    ASSERT_EQ(summary.call_sites.size(), 2);
    const CallSite& seldom = summary.call_sites[0];
    const CallSite& often = summary.call_sites[1];
    EXPECT_EQ(describe(seldom.place), "seldom (app.cpp:20)");
    EXPECT_EQ(seldom.stack.front().function, "wrapper");
    EXPECT_TRUE(seldom.is_estimated);
    EXPECT_NEAR(static_cast<double>(seldom.count), 1000, 40);
    EXPECT_EQ(seldom.count + often.count, 4000);
    EXPECT_EQ(*seldom.total_ns + *often.total_ns, (3000 * 100) + (1000 * 900));
  }
}

TEST(CallSites, SplitTheRowsOfKernels) {
  BuiltRun run(Grouping::site);
  launch_from_two_places(run);
  run.launch(run.kernel("other"), 5 * ms, 1);
  const std::vector<Row> kernels = run.summary().kernels;
  ASSERT_EQ(kernels.size(), 3);
  EXPECT_EQ(kernels[0].group, "seldom (app.cpp:20)");
  EXPECT_EQ(kernels[0].totals.duration.median(), 900);
  EXPECT_EQ(kernels[0].totals.count() + kernels[1].totals.count(), 4000);
  EXPECT_EQ(kernels[2].group, "no stack");
}

TEST(CallSites, AreExactWhereEveryEventHasAStackAndCoverWaits) {
  BuiltRun run;
  model::Site wait = run.builder.span_site(model::Kind::wait, "finish", run.thread);
  wait.stack = run.stack_of("main", 7);
  run.builder.add_span(wait, 100, 400);
  run.builder.add_span(wait, 500, 600);
  const TraceSummary summary = run.summary();
  ASSERT_EQ(summary.call_sites.size(), 1);
  EXPECT_EQ(summary.call_sites[0].count, 2);
  EXPECT_EQ(summary.call_sites[0].total_ns, 400);
  EXPECT_FALSE(summary.call_sites[0].is_estimated);
}

TEST(Calls, HoldLaunchesAndAllocationsAndGiveThePeakOfMemory) {
  BuiltRun run;
  run.launch(run.kernel("k"), 100, 5);
  model::Site call = run.builder.span_site(model::Kind::call, "memory", run.thread);
  call.flags = model::Site::has_value;
  call.device = run.device;
  // In the order of arrival the peak would be 700.
  for (const auto& [time_ns, bytes] :
       {std::pair(1 * ms, 500.0), {3 * ms, -500.0}, {2 * ms, 700.0}}) {
    run.builder.add_span(call, {.begin_ns = time_ns, .end_ns = time_ns + 50, .value = bytes});
  }
  const TraceSummary summary = run.summary(true);
  EXPECT_TRUE(summary.instants.empty());
  ASSERT_EQ(summary.calls.size(), 2);
  EXPECT_EQ(summary.calls[0].totals.bytes, 1200);
  EXPECT_EQ(summary.calls[1].name, "launch");
  EXPECT_EQ(summary.calls[1].totals.duration.total_ns, 7);
  const MemoryTotals& memory = summary.memory.at(0).totals;
  EXPECT_EQ(memory.peak_bytes, 1200);
  EXPECT_EQ(memory.peak_ns, 2 * ms);
  EXPECT_EQ(memory.held_bytes, 700);
  EXPECT_EQ(memory.most_bytes.at(static_cast<std::size_t>(1500 * us / memory.step_ns)), 500);
}

/// Three steps. Each has an operator around a matrix product, and a launch from another thread.
void add_training_steps(BuiltRun& run) {
  using model::Kind;
  for (std::int64_t step = 1; step <= 3; ++step) {
    const std::int64_t begin_ns = step * ms;
    const model::Site outer = run.builder.span_site(Kind::range, "step", run.thread);
    model::Site linear = run.builder.span_site(Kind::range, "linear", run.thread, outer.zone);
    model::Site product = run.builder.span_site(Kind::range, "mm", run.thread, linear.zone);
    linear.flags = model::Site::framework_operator;
    product.flags = model::Site::framework_operator;
    product.attributes =
        run.builder.attributes({{std::string(model::attribute_keys::flops), "2000"}});
    run.launch(run.kernel("gemm", product.zone), begin_ns + 100, 1000);
    run.launch(run.kernel("bias", linear.zone), begin_ns + 2000, 50);
    run.launch(run.kernel("backward"), begin_ns + 3000, step);
    run.builder.flush();
    run.builder.add_span(product, begin_ns + 20, begin_ns + 200);
    run.builder.add_span(linear, begin_ns + 10, begin_ns + 2500);
    run.builder.add_span(outer, begin_ns, begin_ns + (step * 100 * us));
  }
}

TEST(Operators, HaveDeviceTimeInAllAndOfTheirOwnAndAThroughput) {
  BuiltRun run;
  add_training_steps(run);
  const TraceSummary summary = run.summary();
  ASSERT_EQ(summary.operators.size(), 2);
  EXPECT_EQ(summary.operators[0].name, "mm");
  EXPECT_EQ(summary.operators[0].throughput.flops_per_second(), 2e9);
  EXPECT_EQ(summary.operators[1].device_ns, 3150);
  EXPECT_EQ(summary.operators[1].self_device_ns, 150);
  EXPECT_EQ(summary.operators[1].throughput.flops_per_second(), std::nullopt);
}

TEST(Steps, TakeTheCommandsThatWereEnqueuedDuringThem) {
  BuiltRun run(Grouping::step);
  add_training_steps(run);
  run.launch(run.kernel("backward"), 9 * ms, 7);
  const TraceSummary summary = run.summary();
  ASSERT_TRUE(summary.steps);
  EXPECT_EQ(summary.steps->totals.duration.max(), 300 * us);
  EXPECT_EQ(summary.steps->each.at(2).device_ns, 1053);
  std::map<std::string, std::int64_t> backward;
  for (const Row& row : summary.kernels) {
    if (row.name == "backward") {
      backward[row.group] = row.totals.duration.total_ns;
    }
  }
  EXPECT_EQ(backward, (std::map<std::string, std::int64_t>{
                          {"step 1", 1}, {"step 2", 2}, {"step 3", 3}, {"no step", 7}}));
}

TEST(Steps, AreNotEveryZoneWithTheWordInItsName) {
  const auto name_among = [](const std::vector<StepCandidate>& zones) {
    return find_step_name(zones, 100).value_or("none");
  };
  EXPECT_EQ(name_among({{"optimizer.step", {}, false, 9, 10}}), "none");
  EXPECT_EQ(name_among({{"epoch", {}, false, 2, 100}, {"train_step", 0, false, 9, 95}}),
            "train_step");
  EXPECT_EQ(name_among({{"iteration 1", {}, false, 1, 5}, {"iteration 2", {}, false, 1, 5}}),
            "iteration");
  EXPECT_EQ(name_among({{"mm", {}, true, 50, 100}}), "none");
}

TEST(Graphs, GatherTheCommandsOfEachReplay) {
  BuiltRun run;
  for (std::int64_t replay = 1; replay <= 4; ++replay) {
    for (const std::int64_t node : {0, 1}) {
      model::Site site = run.kernel(node == 0 ? "first" : "second");
      site.flags = model::Site::replay | (node == 0 ? 0 : model::Site::shares_call);
      run.launch(site, (replay * us) + (node * 150), 100, static_cast<model::CallId>(replay));
    }
  }
  const TraceSummary summary = run.summary();
  ASSERT_EQ(summary.graphs.size(), 1);
  EXPECT_EQ(summary.graphs[0].totals.replays.count, 4);
  EXPECT_EQ(summary.graphs[0].totals.replays.max(), 250);
  EXPECT_EQ(summary.graphs[0].totals.kernels, 8);
  EXPECT_EQ(summary.calls.at(0).totals.count(), 4);
}

TEST(Occupancy, NamesTheScarcestResource) {
  const model::UnitLimits unit{
      .items = 2048, .groups = 32, .registers = 65536, .shared_bytes = 98304, .warp_size = 32};
  const auto figures = [&](std::uint32_t items, std::uint32_t registers, std::uint32_t shared) {
    const Occupancy occupancy = occupancy_of({.dimensions = 1,
                                              .registers = registers,
                                              .shared_bytes = shared,
                                              .local = {items},
                                              .global = {items}},
                                             unit)
                                    .value();
    return std::pair(occupancy.share, occupancy.limiter);
  };
  EXPECT_EQ(figures(256, 32, 0), std::pair(1.0, Limiter::none));
  EXPECT_EQ(figures(256, 122, 0), std::pair(0.25, Limiter::registers));
  EXPECT_EQ(figures(256, 32, 49152), std::pair(0.25, Limiter::shared_memory));
  EXPECT_EQ(figures(32, 16, 0), std::pair(0.5, Limiter::groups));
  EXPECT_EQ(figures(768, 16, 0), std::pair(0.75, Limiter::group_size));
}

TEST(Communication, IsExposedOutsideComputeAndShowsWhoComesLast) {
  std::vector<MadeRun> ranks;
  for (const std::int64_t rank : {0, 1}) {
    MadeRun& run = ranks.emplace_back(100 * ms, rank, std::to_string(rank));
    run.kernel("gemm", 10 * ms, (rank == 0 ? 30 : 50) * ms);
    run.kernel("ncclAllReduce", (rank == 0 ? 25 : 50) * ms, 60 * ms);
    run.kernel("exchange", 70 * ms, 71 * ms, model::Site::collective);
  }
  const TraceSummary summary = summary_of(ranks);
  const DeviceTimes times = summary.devices.at(0).times.value();
  EXPECT_EQ(times.active_ns, 61 * ms);
  EXPECT_EQ(times.compute_ns, 20 * ms);
  EXPECT_EQ(times.communication_ns, 36 * ms);
  EXPECT_EQ(times.exposed_communication_ns, 31 * ms);
  ASSERT_TRUE(summary.straggler);
  EXPECT_EQ(summary.label_of(summary.participants.at(summary.straggler->participant)), "rank 1");
  EXPECT_EQ(summary.straggler->wait_ns, 25 * ms);

  ranks[0].summary_only = TotalsBudget{};
  EXPECT_EQ(summary_of({ranks[0]}).devices.at(0).times.value().exposed_communication_ns, 31 * ms);
}

}  // namespace
}  // namespace kernlap::analyze
