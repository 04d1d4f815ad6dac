#include <gmock/gmock.h>
#include <kernlap/kernlap.h>

#include <chrono>
#include <filesystem>
#include <kernlap/kernlap.hpp>
#include <random>
#include <sstream>
#include <thread>

namespace kernlap {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(ScopedTimer, ReportsOnceUnlessQuietOrNeverStarted) {
  std::vector<std::string> labels;
  set_timer_sink([&](const std::string& label, Duration time) {
    labels.push_back(label + (time >= 2ms ? "" : " too soon"));
  });
  {
    ScopedTimer first{"load"};
    const ScopedTimer moved = std::move(first);
    ScopedTimer{"quiet"}.set_quiet();
    const ScopedTimer idle{"idle", defer_start};
    EXPECT_THROW(static_cast<void>(idle.elapsed()), Error);
    EXPECT_EQ((std::ostringstream() << idle).str(), "idle: not started");
    std::this_thread::sleep_for(2ms);
  }
  set_timer_sink({});
  EXPECT_THAT(labels, ElementsAre("load"));
}

TEST(ScopedTimer, RunsUntilItIsStopped) {
  const auto before = std::chrono::steady_clock::now();
  ScopedTimer timer{"t", defer_start};
  timer.set_quiet();
  timer.start();
  std::this_thread::sleep_for(2ms);
  EXPECT_GE(timer.seconds(), 0.002);
  timer.stop();
  const Duration outer = std::chrono::steady_clock::now() - before;
  std::this_thread::sleep_for(2ms);
  timer.stop();
  EXPECT_LE(timer.nanoseconds(), outer.count());
}

TEST(CpuTimer, CanBeMovedAndUsedAgainButNotReadBeforeAStart) {
  cpu::Timer first;
  EXPECT_THROW(static_cast<void>(first.elapsed()), Error);
  EXPECT_THROW(first.stop(), Error);
  first.start();
  std::this_thread::sleep_for(2ms);
  cpu::Timer timer = std::move(first);
  timer.stop();
  EXPECT_GE(timer.elapsed(), 2ms);
  const Marker before = cpu::mark();
  timer.start();
  timer.stop();
  const Marker after = cpu::mark();
  EXPECT_LE(timer.elapsed(), after - before);
  EXPECT_EQ(before - after, -(after - before));
  EXPECT_THROW(static_cast<void>(after - Marker()), Error);
}

TEST(StageProfile, AddsUpStagesAndCountsASkippedOneAsZero) {
  const StageProfile profile("saxpy", "gpu");
  EXPECT_THROW(static_cast<void>(profile.average()), Error);
  for (const Duration upload : {1ms, 3ms}) {
    profile.start();
    profile.done("upload", upload);
    profile.done("execute", 1500us);
    profile.done("download", 250us);
  }
  EXPECT_EQ(StageProfile("saxpy", "gpu").count(), 2);
  EXPECT_EQ(profile.last("upload"), 3ms);
  EXPECT_EQ(profile.last("compile"), 0ms);
  EXPECT_EQ(profile.last_between("upload", "download"), 1750us);
  EXPECT_EQ(profile.cumulative(), 7500us);
  EXPECT_EQ(profile.average("upload"), 2ms);
  EXPECT_THROW(profile.done("lunch"), Error);
  EXPECT_THROW(StageProfile("saxpy", "gpu", {"other"}), Error);
  EXPECT_THAT(
      StageProfile::all_tables(),
      HasSubstr(
          "Average times (ms)\n"
          "kernel  device  count  prepare  generate  compile  upload  execute  download  total\n"
          "saxpy   gpu         2    0.000     0.000    0.000   2.000    1.500     0.250  3.750\n"));
}

TEST(StageProfile, TellsEachMistakeAndKeepsItsTotals) {
  std::vector<StageStatus> told;
  StageProfile::set_diagnostic_sink(
      [&](StageStatus status, const std::string& /*message*/) { told.push_back(status); });
  const StageProfile profile("mistakes", "cpu", {"a", "b", "c"});
  profile.done("a", 100ms);
  profile.start();
  profile.start();
  profile.done("a", 100ms);
  profile.start();
  profile.done("b", 1ms);
  profile.done("a", 100ms);
  profile.finish();
  StageProfile::set_diagnostic_sink({});
  EXPECT_THAT(told, ElementsAre(StageStatus::no_start, StageStatus::second_start,
                                StageStatus::start_too_early, StageStatus::out_of_order));
  EXPECT_EQ(profile.count(), 1);
  EXPECT_EQ(profile.cumulative(), 1ms);
}

TEST(StageProfile, ServesManyThreadsAndTellsItsObserver) {
  std::atomic<std::int64_t> observed_ns = 0;
  StageProfile::set_observer(
      [&](const StageProfile& /*profile*/, const std::vector<Duration>& times) {
        observed_ns += times[1].count();
      });
  const StageProfile profile("shared", "cpu", {"a", "b"});
  for (std::vector<std::jthread> threads; threads.size() < 8;) {
    threads.emplace_back([&] {
      for (int count = 0; count < 1000; ++count) {
        profile.start();
        profile.done("a", 1ns);
        profile.done("b", 2ns);
      }
    });
  }
  StageProfile::set_observer({});
  EXPECT_EQ(profile.cumulative(), 24'000ns);
  EXPECT_EQ(observed_ns, 16'000);
}

TEST(Instruments, MeasureIterationsAndTheTestAtAScale) {
  InstrumentSet set(Scale::us);
  set.add(wall_clock_instrument());
  set.add(cpu_time_instrument());
  EXPECT_THROW(set.stop(), Error);
  set.begin_test();
  for (int iteration = 0; iteration < 2; ++iteration) {
    set.start();
    std::this_thread::sleep_for(2ms);
    set.stop();
  }
  set.end_test();
  const auto value = [&](std::size_t index) { return *set.results().at(index).measurement.value; };
  EXPECT_GE(value(0), 2000);
  EXPECT_DOUBLE_EQ(value(4), value(0) + value(2));
  EXPECT_THAT(set.table(), HasSubstr("wall time    wall_clock        all"));
}

TEST(Instruments, SayWhyAValueIsMissing) {
  InstrumentSet set;
  set.add(hardware_counter_instrument());
  set.add(device_memory_instrument());
  set.add(std::make_unique<KernelInstrument>());
  set.start();
  set.stop();
  ASSERT_EQ(set.results().size(), 6);
  for (const InstrumentSet::Result& result : set.results()) {
    EXPECT_NE(result.measurement.value.has_value(), !result.measurement.cause.empty())
        << result.measurement.name;
  }
#if defined(__linux__)
  EXPECT_THAT(set.results().back().measurement.cause, HasSubstr("no call of a device's API"));
#else
  EXPECT_THAT(set.results().back().measurement.cause, HasSubstr("only on Linux"));
#endif
}

std::vector<std::string> zones_in(const Summary& summary) {
  std::vector<std::string> zones;
  zones.reserve(summary.zones.size());
  for (const SummaryRow& zone : summary.zones) {
    zones.push_back(zone.name + ' ' + std::to_string(zone.timed));
  }
  return zones;
}

TEST(Recorder, CountsEveryZoneOfManyThreadsAcrossManyLapsOfTheRings) {
  Recorder recorder;
  for (std::vector<std::jthread> threads; threads.size() < 6;) {
    threads.emplace_back([] {
      for (int count = 0; count < 50'000; ++count) {
        KERNLAP_ZONE("outer");
        KERNLAP_ZONE_DYNAMIC(std::string("in") + "ner");
      }
    });
  }
  recorder.stop();
  const Summary summary = recorder.summary();
  ASSERT_THAT(zones_in(summary), ElementsAre("outer 300000", "outer/inner 300000"));
  EXPECT_EQ(*summary.zones[0].self, *summary.zones[0].total - *summary.zones[1].total);
  EXPECT_EQ(summary.dropped, 0);
}

TEST(Recorder, CountsRunsOfOneZoneOfEveryLength) {
  Recorder recorder;
  for (int length = 1; length <= 600; ++length) {
    for (int count = 0; count < length; ++count) {
      KERNLAP_ZONE("leaf");
    }
    KERNLAP_ZONE("break");
    std::this_thread::yield();
  }
  recorder.stop();
  EXPECT_THAT(zones_in(recorder.summary()),
              testing::UnorderedElementsAre("leaf 180300", "break 600"));
}

TEST(Recorder, CountsAZoneThatItsThreadLeftOpenAsUnfinished) {
  Recorder recorder;
  std::thread([] { kernlap_zone_begin("left open"); }).join();
  recorder.stop();  // until then, another thread might still end the zone
  const Summary summary = recorder.summary();
  ASSERT_THAT(zones_in(summary), ElementsAre("left open 0"));
  EXPECT_EQ(summary.zones[0].count, 1);
}

TEST(Recorder, KeepsASecondOneFromItsFile) {
  const std::string path =
      testing::TempDir() + "kernlap-größe-" + std::to_string(std::random_device()()) + ".klap";
  const std::filesystem::path same(std::u8string(path.begin(), path.end()));
  {
    const Recorder first(path);
    EXPECT_THAT([&] { Recorder{path}; },
                testing::ThrowsMessage<Error>(HasSubstr("another kernlap")));
  }
  EXPECT_TRUE(std::filesystem::remove(same));
}

TEST(Recorder, SeesOnlyItsOwnTimeWhenOthersComeAndGo) {
  const auto zone = [](const char* name) { kernlap_zone_end(kernlap_zone_begin(name)); };
  zone("unseen");
  for (int round = 0; round < 3; ++round) {
    Recorder outer;
    zone("a");
    Recorder inner;
    zone("a");
    outer.stop();
    zone("a");
    zone("a");
    EXPECT_THAT(zones_in(outer.summary()), ElementsAre("a 2"));
    EXPECT_THAT(zones_in(inner.summary()), ElementsAre("a 3"));
  }
  EXPECT_THROW(Recorder("no/such/folder.klap"), Error);
}

TEST(CInterface, GivesCodesAndTheCause) {
  kernlap_timer* timer = nullptr;
  std::int64_t ns = -1;
  ASSERT_EQ(kernlap_timer_create_cpu(&timer), KERNLAP_OK);
  EXPECT_EQ(kernlap_timer_elapsed(timer, &ns), KERNLAP_ERROR);
  EXPECT_THAT(kernlap_last_error(), HasSubstr("never started"));
  EXPECT_EQ(kernlap_timer_start(nullptr), KERNLAP_ERROR);
  kernlap_timer_destroy(timer);
  std::array<kernlap_marker*, 2> markers{};
  for (kernlap_marker*& marker : markers) {
    kernlap_mark_cpu(&marker);
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(kernlap_marker_measure(markers[1], markers[0], &ns), KERNLAP_OK);
  EXPECT_LE(ns, -1'000'000);
  std::ranges::for_each(markers, kernlap_marker_destroy);
}

}  // namespace
}  // namespace kernlap
