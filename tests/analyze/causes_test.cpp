// The ledger of idle time, the host code that it blames, and the replays. Every figure is worked
// out by hand from the events.
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "analyze/causes/replay.hpp"
#include "made_run.hpp"

namespace kernlap::analyze {
namespace {

using model::Kind;
using testing::HasSubstr;
using Rows = std::map<std::string_view, std::int64_t>;

/// A program that a test plays on a model::Builder, with stacks, threads, queues and dependencies.
class Stage {
 public:
  model::Id queue(std::uint64_t number = 1, const std::string& device_key = "0") {
    const model::Id device =
        builder_.device({.name = "GPU", .key = device_key, .compute_units = 8});
    return builder_.queue(process_, device, number);
  }
  model::Id thread(std::int64_t tid = 1) { return builder_.thread(process_, tid); }

  /// `main` calls `function` on that line of app.cpp, which calls into a library.
  model::Id stack(std::string_view function, std::uint32_t line,
                  std::string_view library = "/lib/libwrapper.so") {
    const model::Id file = builder_.name("app.cpp");
    const model::Id main = builder_.stack(0, {builder_.name("main"), file, 1});
    const model::Id site = builder_.stack(main, {builder_.name(function), file, line});
    return builder_.stack(
        site,
        {.function = builder_.name("lib"), .module = builder_.name(library), .is_library = true});
  }

  model::Site kernel_site(model::Id on_queue = 0) {
    model::Site site =
        builder_.command_site(Kind::kernel, "k", on_queue != 0 ? on_queue : queue(), thread());
    site.stack = stack("step", 10);
    return site;
  }
  model::Site span_site(Kind kind, std::string_view name, model::Id at_stack = 0) {
    model::Site site = builder_.span_site(kind, name, thread());
    site.stack = at_stack;
    return site;
  }

  void run(const model::Site& site, Stretch call, Stretch work, model::CallId id = 0) {
    builder_.add_command(site, {.status = model::Status::timed,
                                .call_begin_ns = call.begin_ns,
                                .call_end_ns = call.end_ns,
                                .start_ns = work.begin_ns,
                                .end_ns = work.end_ns,
                                .id = id});
  }
  void kernel(std::int64_t call_ns, Stretch work) { run(kernel_site(), {call_ns, call_ns}, work); }
  void wait(Stretch stretch) {
    builder_.add_span(span_site(Kind::wait, "finish", stack("step", 11)), stretch.begin_ns,
                      stretch.end_ns);
  }
  void sample(std::string_view function, std::uint32_t line, Stretch stretch,
              std::int64_t tid = 1) {
    model::Site site = span_site(Kind::host_sample, "", stack(function, line));
    site.thread = thread(tid);
    builder_.add_span(site, stretch.begin_ns, stretch.end_ns);
  }
  void sample_of_stack(model::Id at_stack, Stretch stretch) {
    builder_.add_span(span_site(Kind::host_sample, "", at_stack), stretch.begin_ns, stretch.end_ns);
  }
  void depend(model::CallId waiter, model::CallId awaited) {
    builder_.add_dependency({.process = process_, .waiter = waiter, .awaited = awaited});
  }

  model::Builder& builder() { return builder_; }

  TraceSummary summary(std::int64_t end_ns) {
    builder_.finish({.now_ns = end_ns});
    return summarize(builder_.catalog(), accumulator_.take_totals(builder_.catalog(), {}),
                     accumulator_.progress());
  }

 private:
  TotalsAccumulator accumulator_;
  model::Builder builder_{{.command = {"app"}}, accumulator_};
  model::Id process_ = builder_.process(1);
};

/// The causes that have any time. It also checks that they sum to the wall time.
Rows ledger_of(const TraceSummary& summary, std::size_t device = 0) {
  const DeviceRow& row = summary.devices.at(device);
  const auto& values = row.fitted_idle.value().values;
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), row.busy_ns.value()),
            summary.split.wall_ns());
  Rows rows;
  for (std::size_t cause = 0; cause < values.size(); ++cause) {
    if (values.at(cause) != 0) {
      rows[idle_cause_names.at(cause)] = values.at(cause);
    }
  }
  return rows;
}

TEST(Ledger, GivesEachPartOfEachGapItsCause) {
  Stage stage;
  stage.builder().add_span(stage.span_site(Kind::build, "build"), 2 * ms, 5 * ms);
  stage.kernel(10 * ms, {11 * ms, 20 * ms});
  stage.wait({10 * ms, 20020 * us});
  stage.kernel(20030 * us, {20040 * us, 30 * ms});  // a round trip of 40 us
  stage.wait({21 * ms, 31 * ms});
  stage.kernel(38 * ms, {38500 * us, 40 * ms});  // 1 ms in the wait, 7 ms late, 0.5 ms to launch
  stage.kernel(39 * ms, {70 * ms, 71 * ms});     // something held it back for 30 ms
  EXPECT_EQ(ledger_of(stage.summary(75 * ms)), (Rows{{"start_up", 7 * ms},
                                                     {"build", 3 * ms},
                                                     {"launch_latency", 1500 * us},
                                                     {"round_trip", 1040 * us},
                                                     {"host_late", 7 * ms},
                                                     {"unknown", 30 * ms},
                                                     {"exit", 4 * ms}}));
}

TEST(Ledger, CallsNothingStartUpOrExitInAWindowAndBlamesNobodyForAPause) {
  MadeRun run(100 * ms);
  for (std::int64_t at_ns = 10 * ms; at_ns < 100 * ms; at_ns += 20 * ms) {
    run.kernel("k", at_ns, at_ns + (10 * ms));
  }
  EXPECT_EQ(ledger_of(summary_of({run}, {.from_ns = 25 * ms, .to_ns = 65 * ms})),
            (Rows{{"host_late", 10 * ms}, {"unknown", 10 * ms}}));
  run.unrecorded(42 * ms, 48 * ms);
  EXPECT_EQ(ledger_of(summary_of({run})),
            (Rows{{"start_up", 10 * ms}, {"host_late", 30 * ms}, {"unknown", 4 * ms}}));
  run.progress.dropped_kernels = 1;
  EXPECT_EQ(ledger_of(summary_of({run})), (Rows{{"unknown", 44 * ms}}));
}

TEST(Ledger, SumsToTheWallTimeForAnyEventsAndOverSeveralRuns) {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % limit);
  };
  for (int round = 0; round < 20; ++round) {
    std::vector<MadeRun> runs;
    for (std::int64_t rank = 0; rank <= round % 3; ++rank) {
      MadeRun& run = runs.emplace_back((101 * ms) + below(ms), rank);
      run.unrecorded(40 * ms, (40 * ms) + below(5 * ms));
      for (int event = 0; event < 60; ++event) {
        const std::int64_t at_ns = below(95 * ms);
        const std::int64_t start_ns = at_ns + below(ms);
        run.command({.name = "k", .device = event % 2 == 0 ? "0" : "1"}, {at_ns, at_ns},
                    {start_ns, start_ns + below(2 * ms)});
        run.span({event % 5 == 0 ? Kind::build : Kind::wait, "call"}, start_ns,
                 start_ns + below(3 * ms));
      }
    }
    const TraceSummary summary = summary_of(runs);
    for (const std::size_t device : {0, 1}) {
      for (const auto& [cause, ns] : ledger_of(summary, device)) {
        EXPECT_GT(ns, 0) << cause;
      }
    }
  }
}

TEST(Ledger, OfEachRankKeepsItsOwnTimesBesideARankOfAnotherLength) {
  MadeRun brief(10 * ms, 0, "0");
  MadeRun lengthy(100 * ms, 1, "1");
  brief.kernel("k", 2 * ms, 7 * ms);
  lengthy.kernel("k", 90 * ms, 99 * ms);
  const TraceSummary summary = summary_of({brief, lengthy});
  EXPECT_EQ(summary.devices.at(0).idle.value()[IdleCause::exit], 3 * ms);
  EXPECT_EQ(summary.devices.at(1).idle.value()[IdleCause::exit], 1 * ms);
  EXPECT_EQ(summary.devices.at(1).idle.value()[IdleCause::start_up], 90 * ms);
}

/// Twenty steps: a kernel of 2 ms, a wait, 6 ms in `load` and 2 ms in `log`.
void play_slow_host(Stage& stage) {
  for (std::int64_t at_ns = 0; at_ns < 200 * ms; at_ns += 10 * ms) {
    stage.kernel(at_ns, {at_ns, at_ns + (2 * ms)});
    stage.wait({at_ns, at_ns + (2 * ms)});
    stage.sample("step", 11, {at_ns, at_ns + (2 * ms)});
    stage.sample("load", 40, {at_ns + (2 * ms), at_ns + (3 * ms)});
    stage.sample("load", 41, {at_ns + (3 * ms), at_ns + (8 * ms)});
    stage.sample("log", 50, {at_ns + (8 * ms), at_ns + (10 * ms)});
    stage.sample("bystander", 60, {at_ns, at_ns + (10 * ms)}, 2);
  }
}

TEST(HostDuringIdle, NamesOnlyWhatTheLaunchingThreadDidInTheGaps) {
  Stage stage;
  play_slow_host(stage);
  const std::vector<HostIdleRow> rows = stage.summary(200 * ms).causes.host_during_idle;
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(describe(rows[0].place), "load (app.cpp:41)");
  EXPECT_EQ(rows[0].idle_ns, 19 * 6 * ms);
  EXPECT_EQ(rows[0].line_ns, 19 * 5 * ms);
  EXPECT_EQ(rows[1].idle_ns, 19 * 2 * ms);
}

TEST(HostBusy, BlamesOtherWorkOnTheLineOfALaunchButNotTheLaunch) {
  const auto blames = [](std::string_view library) {
    Stage stage;
    for (std::int64_t at_ns = 0; at_ns < 200 * ms; at_ns += 10 * ms) {
      stage.kernel(at_ns, {at_ns, at_ns + (2 * ms)});
      stage.sample_of_stack(stage.stack("step", 10, library),
                            {at_ns + (2 * ms), at_ns + (10 * ms)});
    }
    return !stage.summary(200 * ms).causes.culprits[HostPhase::late].empty();
  };
  EXPECT_TRUE(blames("/lib/libjpeg.so"));
  EXPECT_FALSE(blames("/lib/libwrapper.so"));
  EXPECT_FALSE(blames("/lib/libcuda.so.1"));
}

TEST(HostDuringIdle, NamesNeitherKernlapNorAnUnknownFrame) {
  Stage stage;
  model::Builder& builder = stage.builder();
  const auto frame_in = [&](model::Id caller, std::string_view module) {
    return builder.stack(caller, {.module = builder.name(module), .is_library = true});
  };
  stage.sample_of_stack(frame_in(frame_in(0, "/lib/libtool.so"), "/lib/libkernlap_opencl.so"),
                        {0, ms});
  stage.sample_of_stack(frame_in(0, "[unknown]"), {ms, 9 * ms});
  stage.kernel(9 * ms, {9 * ms, 10 * ms});
  const std::vector<HostIdleRow> rows = stage.summary(10 * ms).causes.host_during_idle;
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].place.module, "/lib/libtool.so");
}

TEST(Places, CallALambdaByTheFunctionThatHoldsIt) {
  EXPECT_EQ(function_label({"main::$_0::operator()"}), "lambda in main");
  EXPECT_EQ(function_label({"a::step(int)::{lambda(int)#1}::operator()"}), "lambda in a::step");
  EXPECT_EQ(function_label({"a::Step::operator()"}), "a::Step::operator()");
  EXPECT_EQ(function_label({"Each<main::$_0>::operator()"}), "Each<main::$_0>::operator()");
}

TEST(HostDuringIdle, GivesNoShortGapToTheWaitsAroundIt) {
  Stage stage;
  // Each step of 1 ms waits for 0.6 ms and loads for 0.4 ms. The thread is seen every 2.1 ms.
  for (std::int64_t at_ns = 0; at_ns <= 210 * ms; at_ns += ms) {
    stage.kernel(at_ns, {at_ns, at_ns + (600 * us)});
    stage.wait({at_ns, at_ns + (600 * us)});
  }
  for (std::int64_t seen_ns = 750 * us; seen_ns < 213 * ms; seen_ns += 2100 * us) {
    const bool is_loading = seen_ns % ms > 600 * us;
    stage.sample(is_loading ? "load" : "step", 11,
                 {std::max<std::int64_t>(0, seen_ns - (2100 * us)), seen_ns});
  }
  const std::vector<HostIdleRow> rows = stage.summary(213 * ms).causes.host_during_idle;
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].place.function, "load");
  EXPECT_EQ(rows[0].idle_ns, 210 * 400 * us);
}

TEST(HostDuringIdle, StaysExactOverAGapOfManySamples) {
  Stage stage;
  stage.kernel(0, {0, ms});
  for (std::int64_t at_ns = ms; at_ns < 9001 * ms; at_ns += ms) {
    stage.sample(at_ns % (3 * ms) == 0 ? "log" : "load", 40, {at_ns, at_ns + ms});
  }
  stage.kernel(9001 * ms, {9001 * ms, 9002 * ms});
  const std::vector<HostIdleRow> rows = stage.summary(9002 * ms).causes.host_during_idle;
  EXPECT_EQ(rows.at(0).idle_ns, 6000 * ms);
  EXPECT_EQ(rows.at(1).idle_ns, 3000 * ms);
}

TEST(HostDuringIdle, NamesOperatorsWhereThereAreNoSamples) {
  Stage stage;
  const model::Site step = stage.span_site(Kind::range, "step");
  const model::Site loader =
      stage.builder().span_site(Kind::range, "DataLoader.next", stage.thread(), step.zone);
  model::Site decode =
      stage.builder().span_site(Kind::range, "decode", stage.thread(), loader.zone);
  decode.flags = model::Site::framework_operator;
  model::Site kernel = stage.kernel_site();
  kernel.zone = step.zone;
  for (std::int64_t at_ns = 0; at_ns < 50 * ms; at_ns += 10 * ms) {
    stage.run(kernel, {at_ns, at_ns}, {at_ns, at_ns + (2 * ms)});
    stage.builder().add_span(decode, at_ns + (3 * ms), at_ns + (8 * ms));
    stage.builder().add_span(loader, at_ns + (3 * ms), at_ns + (10 * ms));
    stage.builder().add_span(step, at_ns, at_ns + (10 * ms));
  }
  const TraceSummary summary = stage.summary(50 * ms);
  Rows rows;
  for (const HostIdleRow& row : summary.causes.host_during_idle) {
    rows[row.place.function] = row.idle_ns;
  }
  EXPECT_EQ(rows, (Rows{{"decode", 20 * ms}, {"DataLoader.next", 8 * ms}, {"step", 4 * ms}}));
  EXPECT_THAT(summary.findings.at(0).evidence,
              HasSubstr("\"DataLoader.next\" keeps the device waiting for 28.0ms"));
  EXPECT_THAT(summary.findings[0].advice, HasSubstr("data loader"));
}

TEST(Prediction, TakesOnlyTheNamedFunctionAway) {
  Stage stage;
  play_slow_host(stage);
  const Finding finding = stage.summary(200 * ms).findings.at(0);
  EXPECT_THAT(finding.evidence, HasSubstr("load (app.cpp:41) keeps the device waiting for 114ms"));
  EXPECT_THAT(finding.evidence, HasSubstr("That line holds 95.0ms"));
  EXPECT_EQ(finding.gain_ns, 19 * 8 * ms);
  EXPECT_EQ(finding.expected_gain_ns, 19 * 6 * ms);
}

TEST(Prediction, CountsNoHostWorkThatTheDeviceHides) {
  Stage stage;
  for (std::int64_t at_ns = 0; at_ns < 200 * ms; at_ns += 10 * ms) {
    stage.kernel(at_ns, {at_ns, at_ns + (6 * ms)});
    stage.sample("load", 41, {at_ns, at_ns + (10 * ms)});
  }
  const TraceSummary summary = stage.summary(200 * ms);
  EXPECT_EQ(summary.causes.trials[Change::no_host_work].time_ns, 19 * 10 * ms);
  EXPECT_EQ(summary.causes.trials[Change::no_host_work].gain_ns, 19 * 4 * ms);
}

/// Each step takes 50 us: a call of 30 us, a kernel of 4 us after 8 us, and a wait of 20 us.
void play_round_trips(Stage& stage, std::int64_t steps) {
  const model::Site kernel = stage.kernel_site();
  const model::Site wait = stage.span_site(Kind::wait, "finish", stage.stack("step", 11));
  for (std::int64_t at_ns = 0; at_ns < steps * 50 * us; at_ns += 50 * us) {
    stage.run(kernel, {at_ns, at_ns + (30 * us)}, {at_ns + (32 * us), at_ns + (36 * us)});
    stage.builder().add_span(wait, at_ns + (30 * us), at_ns + (50 * us));
  }
}

TEST(Prediction, KnowsThatLaunchesStillTakeTimeOnceTheWaitsAreGone) {
  Stage stage;
  play_round_trips(stage, 1000);
  const Finding finding = stage.summary(50 * ms).findings.at(0);
  EXPECT_EQ(finding.code, "wait_per_launch");
  EXPECT_EQ(finding.place.value().line, 11);
  EXPECT_EQ(finding.gain_ns, 999 * 46 * us);
  EXPECT_EQ(finding.expected_gain_ns, 999 * 20 * us);
}

TEST(Prediction, ScalesTheExcerptOfALongRunOnlyIfTheRestIsLikeIt) {
  constexpr std::int64_t steps = 2 * Excerpt::max_commands;
  constexpr std::int64_t end_ns = steps * 50 * us;
  Stage even;
  play_round_trips(even, steps);
  EXPECT_NEAR(static_cast<double>(even.summary(end_ns).findings.at(0).expected_gain_ns.value()),
              steps * 20 * us, 1.0 * ms);
  Stage uneven;
  play_round_trips(uneven, steps);
  uneven.kernel(end_ns, {end_ns, 2 * end_ns});
  EXPECT_FALSE(uneven.summary(2 * end_ns).causes.trials[Change::no_waits].gain_ns);
}

TEST(Prediction, OfCheaperLaunchesIsNoMoreThanTheIdleTime) {
  Stage stage;
  const model::Site site = stage.kernel_site();
  // The excerpt is idle for 60% of its time, and the rest of the run for 40%.
  constexpr std::int64_t half = Excerpt::max_commands;
  for (std::int64_t step = 0; step < 2 * half; ++step) {
    const std::int64_t at_ns = step * 10 * us;
    stage.run(site, {at_ns, at_ns + (4 * us)},
              {at_ns + ((step < half ? 6 : 4) * us), at_ns + (10 * us)});
  }
  EXPECT_EQ(stage.summary(half * 20 * us).causes.trials[Change::no_launch_cost].gain_ns,
            half * 10 * us);
}

TEST(Prediction, IsWithheldWhereThreadsLaunchSideBySide) {
  Stage stage;
  play_round_trips(stage, 1000);
  model::Site other = stage.kernel_site(stage.queue(2));
  other.thread = stage.thread(2);
  for (std::int64_t at_ns = 0; at_ns < 10 * ms; at_ns += 50 * us) {
    stage.run(other, {at_ns + us, at_ns + (2 * us)}, {at_ns + (32 * us), at_ns + (36 * us)});
  }
  const Finding finding = stage.summary(50 * ms).findings.at(0);
  EXPECT_EQ(finding.code, "wait_per_launch");
  EXPECT_FALSE(finding.expected_gain_ns);
}

/// Twenty kernels of 5 ms take turns on two queues, each waiting for the one before.
TraceSummary summary_of_chain(const std::string& second_device, std::uint64_t groups) {
  Stage stage;
  std::array sites{stage.kernel_site(), stage.kernel_site(stage.queue(2, second_device))};
  for (std::int64_t step = 0; step < 20; ++step) {
    model::Site& site = sites.at(step % 2);
    site.dimensions = 1;
    site.local[0] = 1;
    site.global[0] = groups;
    if (step != 0) {
      stage.depend(step + 1, step);
    }
    stage.run(site, {0, 0}, {step * 5 * ms, (step + 1) * 5 * ms}, step + 1);
  }
  return stage.summary(100 * ms);
}

TEST(QueueChain, IsFoundOnlyWhereTheQueuesCouldWorkSideBySide) {
  const TraceSummary two_devices = summary_of_chain("1", 8);
  EXPECT_EQ(ledger_of(two_devices, 0), (Rows{{"dependency", 45 * ms}, {"exit", 5 * ms}}));
  EXPECT_EQ(two_devices.findings.at(0).code, "queue_chain");
  EXPECT_EQ(two_devices.findings[0].expected_gain_ns, 50 * ms);
  EXPECT_EQ(summary_of_chain("0", 1).findings.at(0).code, "queue_chain");
  EXPECT_THAT(codes_of(summary_of_chain("0", 8).findings), testing::IsEmpty());
}

TEST(RepeatedAllocations, AreNamedAndAreNotAlsoTheHostsWork) {
  Stage stage;
  model::Site allocate = stage.span_site(Kind::call, "allocate", stage.stack("step", 9));
  allocate.flags = model::Site::has_value;
  for (std::int64_t at_ns = 0; at_ns < 100 * ms; at_ns += 10 * ms) {
    stage.builder().add_span(allocate,
                             {.begin_ns = at_ns, .end_ns = at_ns + (8 * ms), .value = 64});
    stage.kernel(at_ns + (8 * ms), {at_ns + (8 * ms), at_ns + (10 * ms)});
    stage.wait({at_ns + (8 * ms), at_ns + (10 * ms)});
  }
  const std::vector<Finding> findings = stage.summary(100 * ms).findings;
  ASSERT_THAT(codes_of(findings), testing::ElementsAre("repeated_allocations"));
  EXPECT_THAT(findings[0].evidence, HasSubstr("9 times, longest in step (app.cpp:9)"));
  EXPECT_EQ(findings[0].expected_gain_ns, 72 * ms);
}

TEST(ShortKernels, AreNotBlamedOnAGraph) {
  const auto codes_with = [](std::uint32_t flags) {
    Stage stage;
    model::Site site = stage.kernel_site();
    site.flags = flags;
    for (std::int64_t at_ns = 0; at_ns < 10 * ms; at_ns += 10 * us) {
      stage.run(site, {at_ns, at_ns + (5 * us)}, {at_ns + (5 * us), at_ns + (9 * us)});
    }
    return codes_of(stage.summary(10 * ms).findings);
  };
  EXPECT_THAT(codes_with(0), testing::Contains("short_kernels"));
  EXPECT_THAT(codes_with(model::Site::replay), testing::Not(testing::Contains("short_kernels")));
}

TEST(Prediction, TakesTheLaunchCostOutOfTheKernelsOfACpuDeviceOnly) {
  const auto gain_ns = [](bool is_cpu) {
    Stage stage;
    model::Builder& builder = stage.builder();
    const model::Id device = builder.device({.name = "other", .key = "1", .is_cpu = is_cpu});
    const model::Site site = stage.kernel_site(builder.queue(builder.process(1), device, 2));
    // Every fourth kernel takes 4 us instead of 1 us.
    for (std::int64_t at_ns = 0; at_ns < 10 * ms; at_ns += 10 * us) {
      const std::int64_t length_ns = at_ns % (40 * us) == 0 ? 4 * us : us;
      stage.run(site, {at_ns, at_ns + (5 * us)}, {at_ns + (5 * us), at_ns + (5 * us) + length_ns});
    }
    return stage.summary(10 * ms).findings.at(0).expected_gain_ns.value();
  };
  EXPECT_EQ(gain_ns(true) - gain_ns(false), 250 * 3 * us);
}

TEST(MostlyIdle, NamesASlowStartUpButNotThatOfAShortProgram) {
  const auto findings_with = [](std::int64_t start_up_ns, const char* library = "/lib/libc.so") {
    Stage stage;
    stage.sample_of_stack(stage.stack("parse", 7, library), {0, start_up_ns});
    stage.kernel(start_up_ns, {start_up_ns, start_up_ns + (10 * ms)});
    return stage.summary(start_up_ns + (10 * ms)).findings;
  };
  const Finding finding = findings_with(900 * ms).at(0);
  EXPECT_EQ(finding.code, "mostly_idle");
  EXPECT_THAT(finding.evidence, HasSubstr("parse (app.cpp:7) holds 900ms"));
  EXPECT_EQ(finding.expected_gain_ns, 900 * ms);
  EXPECT_FALSE(findings_with(900 * ms, "/lib/libOpenCL.so.1").at(0).expected_gain_ns);
  EXPECT_THAT(codes_of(findings_with(90 * ms)), testing::IsEmpty());
}

TEST(MostlyIdle, IsNotExplainedByAFindingOnTheBusyTime) {
  MadeRun run(100 * ms);
  for (std::int64_t at_ns = 0; at_ns < 100 * ms; at_ns += 10 * ms) {
    run.command({.name = "reduce", .flags = model::Site::collective}, {at_ns, at_ns},
                {at_ns + (7 * ms), at_ns + (10 * ms)});
  }
  EXPECT_THAT(codes_of(summary_of({run}).findings),
              testing::ElementsAre("mostly_idle", "exposed_communication"));
}

TEST(Findings, NameNoPlaceThatIsUnknown) {
  Stage stage;
  model::Site site = stage.kernel_site();
  site.stack =
      stage.builder().stack(0, {.function = stage.builder().name("(unknown)"), .is_library = true});
  for (std::int64_t at_ns = 0; at_ns < 10 * ms; at_ns += 10 * us) {
    stage.run(site, {at_ns, at_ns + (5 * us)}, {at_ns + (5 * us), at_ns + (9 * us)});
  }
  EXPECT_FALSE(stage.summary(10 * ms).findings.at(0).place);
}

TEST(WaitPerStep, GainsTheHostWorkThatTheDeviceCouldHide) {
  const auto findings_with = [](bool waits) {
    Stage stage;
    // The host needs 1.2 ms before each kernel of 8.8 ms.
    for (std::int64_t step = 0; step < 20; ++step) {
      const std::int64_t start_ns = step * (waits ? 10 * ms : 8800 * us);
      const std::int64_t call_ns = waits ? start_ns : step * 1200 * us;
      stage.kernel(call_ns, {start_ns, start_ns + (8800 * us)});
      if (waits) {
        stage.wait({call_ns, start_ns + (8800 * us)});
      }
    }
    return stage.summary(0).findings;
  };
  const Finding finding = findings_with(true).at(0);
  EXPECT_EQ(finding.code, "wait_per_step");
  EXPECT_EQ(finding.expected_gain_ns, 19 * 1200 * us);
  EXPECT_THAT(codes_of(findings_with(false)), testing::IsEmpty());
}

/// Ten steps of 10 ms, in which the rank computes for a while and then runs a collective.
MadeRun rank_that_computes(std::int64_t rank, std::int64_t compute_ns,
                           std::int64_t overlap_ns = 0) {
  MadeRun run(100 * ms, rank);
  for (std::int64_t at_ns = 0; at_ns < 100 * ms; at_ns += 10 * ms) {
    run.kernel("k", at_ns, at_ns + compute_ns + overlap_ns);
    run.kernel("reduce", at_ns + compute_ns, at_ns + (10 * ms), model::Site::collective);
  }
  return run;
}

TEST(Communication, IsAFindingOnlyWhereItIsExposedAndBlamesOnlyARealStraggler) {
  using testing::ElementsAre;
  const MadeRun even = rank_that_computes(0, 6 * ms);
  const std::vector<Finding> exposed = summary_of({even, rank_that_computes(1, 6 * ms)}).findings;
  ASSERT_THAT(codes_of(exposed), ElementsAre("exposed_communication"));
  EXPECT_EQ(exposed[0].gain_ns, 40 * ms);
  EXPECT_THAT(codes_of(summary_of({rank_that_computes(0, 6 * ms, 4 * ms)}).findings),
              ElementsAre());
  const Finding late = summary_of({even, rank_that_computes(1, 9 * ms)}).findings.at(0);
  EXPECT_THAT(late.evidence, HasSubstr("The others wait for rank 1"));
  EXPECT_EQ(late.gain_ns, 30 * ms);
}

TEST(SlowFirstLaunch, IsSummedOverKernelsThatAreEachTooSmallToMatter) {
  const auto findings_with = [](std::int64_t lead_ns) {
    MadeRun run(200 * ms);
    for (std::int64_t at_ns = 0; at_ns < 200 * ms; at_ns += 10 * ms) {
      run.command({.name = std::to_string(at_ns)}, {at_ns, at_ns},
                  {at_ns + lead_ns, at_ns + (10 * ms)});
    }
    return summary_of({run}).findings;
  };
  const Finding finding = findings_with(4 * ms).at(0);
  EXPECT_EQ(finding.code, "slow_first_launch");
  EXPECT_EQ(finding.gain_ns, 80 * ms);
  EXPECT_THAT(codes_of(findings_with(100 * us)), testing::IsEmpty());
}

TEST(SlowingKernel, IsNotClaimedAfterACheapWarmUp) {
  Stage stage;
  stage.kernel(0, {0, us});
  for (std::int64_t at_ns = us; at_ns < 20 * ms; at_ns += ms) {
    stage.kernel(0, {at_ns, at_ns + ms});
  }
  EXPECT_THAT(codes_of(stage.summary(0).findings), testing::IsEmpty());
}

TEST(Replay, GivesTheRecordedTimesWhenNothingIsTakenOut) {
  std::mt19937 random(2);
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % limit);
  };
  model::Batch batch;
  batch.sites = {{.queue = 1, .device = 1}, {.queue = 2, .device = 1}, {.kind = Kind::wait}};
  std::array<std::int64_t, 2> queue_end_ns{};
  std::int64_t host_ns = 0;
  for (model::CallId id = 1; id <= 500; ++id) {
    const auto site = static_cast<std::uint32_t>(below(2));
    const std::int64_t start_ns = std::max(host_ns, queue_end_ns.at(site)) + below(20 * us);
    queue_end_ns.at(site) = start_ns + below(50 * us);
    batch.commands.push_back({.site = site,
                              .status = model::Status::timed,
                              .call_begin_ns = host_ns,
                              .call_end_ns = host_ns + us,
                              .start_ns = start_ns,
                              .end_ns = queue_end_ns.at(site),
                              .id = id});
    host_ns += us + below(40 * us);
    if (below(4) == 0) {
      const std::int64_t end_ns = std::max(host_ns, queue_end_ns.at(site)) + below(9 * us);
      batch.spans.push_back({.site = 2, .begin_ns = host_ns, .end_ns = end_ns});
      host_ns = end_ns;
    }
  }
  Excerpt excerpt;
  excerpt.add(batch);
  const model::Catalog catalog;
  const Replay replay(catalog, excerpt);
  EXPECT_EQ(replay.gain_ns({}), 0);
  EXPECT_GT(replay.gain_ns({.drops_waits = true}), 0);
}

}  // namespace
}  // namespace kernlap::analyze
