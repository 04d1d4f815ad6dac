#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/text/names.hpp"
#include "base/text/pattern.hpp"
#include "kernlap/error.hpp"
#include "klap/limits.hpp"
#include "klap/site_fields.hpp"
#include "klap/trace_bytes.hpp"

namespace kernlap::klap {
namespace {

model::Batch random_batch(std::mt19937_64& random, std::size_t events) {
  model::Batch batch{.sites = {{.dimensions = 2, .name = 1, .global = {random(), 7}},
                               {.kind = model::Kind::counter, .name = 1}}};
  const auto time = [&] { return static_cast<std::int64_t>(random()) >> (3 + (random() % 60)); };
  for (std::size_t index = 0; index < events; ++index) {
    const std::int64_t call = time();
    const std::int64_t start = time();
    batch.commands.push_back(random() % 4 == 0
                                 ? model::Command{0, model::Status::suspect}
                                 : model::Command{0, model::Status::timed, call,
                                                  call + std::abs(time()), model::missing, time(),
                                                  start, start + std::abs(time())});
    batch.spans.push_back({1, model::Status::timed, call, call, static_cast<double>(start)});
    batch.commands.back().id = random();
    batch.spans.back().id = random();
    batch.dependencies.push_back({model::DependencyKind::barrier, 0, 0, random(), random()});
  }
  return batch;
}

TEST(TraceFile, GivesBackWhatWasWritten) {
  std::mt19937_64 random(1);
  for (const std::size_t events : {0, 1, 2, 511, 512, 5000}) {
    const std::vector batches{random_batch(random, events), random_batch(random, 3)};
    const Read read(Written(batches).bytes);
    EXPECT_EQ(read.batches, batches);
    EXPECT_EQ(read.name, std::string("k\0\xff", 3));
    EXPECT_TRUE(read.complete);
  }
}

TEST(TraceFile, StoresBackEndsStacksAttributesAndSamples) {
  model::Catalog catalog = small_catalog();
  catalog.processes.add({1, 7, "program"});
  catalog.backends.add({"toy", "lane", true});
  catalog.frames.add({1, 1, 42, 1, 0x1234});
  catalog.stacks.add({catalog.stacks.add({0, 1}), 1});
  catalog.attribute_sets.add({{{"shape", "8x8"}, {"type", ""}}});
  const std::vector<model::Batch> batches{
      {.sites = {{.backend = 1, .flags = model::Site::hidden, .attributes = 1},
                 {.kind = model::Kind::host_sample, .stack = 2},
                 {.kind = model::Kind::unrecorded}},
       .commands = {{.id = 5}},
       .spans = {{.site = 1, .begin_ns = 3, .end_ns = 3}, {.site = 2, .begin_ns = 4, .end_ns = 9}}},
      {.dependencies = {{model::DependencyKind::host_wait, 1, 1, 6, 5}}}};
  const Read read(Written(batches, catalog).bytes);
  const model::Catalog& found = read.reader.catalog();
  EXPECT_EQ(read.batches, batches);
  EXPECT_EQ(found.backends.end_id(), 2);
  EXPECT_EQ(found.backends[1], catalog.backends[1]);
  EXPECT_EQ(found.frames[1], catalog.frames[1]);
  EXPECT_EQ(found.stacks[2], catalog.stacks[2]);
  EXPECT_EQ(found.attribute_sets[1], catalog.attribute_sets[1]);
  EXPECT_TRUE(read.reader.notices().empty());
}

TEST(TraceFile, IdsThatRiseByAConstantTakeNextToNoRoom) {
  model::Batch batch{.sites = {{}}, .commands = std::vector<model::Command>(5000)};
  const std::size_t without_ids = Written({batch}).bytes.size();
  model::CallId id = 123'456'789;
  for (model::Command& command : batch.commands) {
    id += model::CallId{1} << 32;
    command.id = id;
  }
  EXPECT_LE(Written({batch}).bytes.size(), without_ids + 24);
}

TEST(TraceFile, ABatchOfNoiseStaysWithinTheStatedBounds) {
  std::mt19937_64 random(4);
  for (const std::size_t count : {1, 2, 600}) {
    model::Batch batch = random_batch(random, count);
    for (model::Site& site : batch.sites) {
      for_each_site_field(site, [&]<class Field>(std::uint32_t /*number*/, Field& field) {
        field = static_cast<Field>(random());
      });
    }
    const Written written({{}, batch});
    EXPECT_LE(written.batch_ends[1] - written.batch_ends[0],
              max_bytes_per_batch + (2 * max_bytes_per_site) +
                  (batch.size() * max_bytes_per_event) + (count * max_bytes_per_dependency));
  }
}

TEST(TraceFile, CutAtAnyByteGivesEveryWholeChunkAndIsIncomplete) {
  std::mt19937_64 random(2);
  const std::vector batches{random_batch(random, 4), random_batch(random, 4),
                            random_batch(random, 4)};
  const Written written(batches);
  for (std::size_t length = 1; length < written.bytes.size(); ++length) {
    const Read read(written.bytes.substr(0, length));
    const auto whole =
        std::ranges::count_if(written.batch_ends, [&](std::size_t end) { return end <= length; });
    ASSERT_EQ(read.batches, std::vector(batches.begin(), batches.begin() + whole)) << length;
    ASSERT_FALSE(read.complete) << length;
  }
}

TEST(TraceFile, AFlippedBitIsFoundAndCostsOneChunkAtMost) {
  std::mt19937_64 random(3);
  const std::vector batches{random_batch(random, 4), random_batch(random, 4),
                            random_batch(random, 4)};
  const Written written(batches);
  for (std::size_t at = file_header().size(); at < written.bytes.size(); ++at) {
    std::string bytes = written.bytes;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    const Read read(bytes);
    ASSERT_FALSE(read.complete) << at;
    ASSERT_GE(read.batches.size(), 2) << at;
    ASSERT_EQ(read.name.size(), 3) << at;
    for (const model::Batch& batch : read.batches) {
      ASSERT_EQ(std::ranges::count(batches, batch), 1) << at;
    }
  }
}

TEST(TraceFile, ACircleOfStacksIsRefused) {
  model::Catalog catalog = small_catalog();
  catalog.stacks.add({.caller = 1});
  EXPECT_THROW(Read{Written({}, catalog).bytes}, Error);
}

TEST(TraceFile, PastALimitIsRefused) {
  std::string bytes;
  model::Catalog catalog;
  for (model::Id zone = 0; zone <= max_zone_depth; ++zone) {
    catalog.zones.add({zone, 0});
  }
  TraceWriter([&](std::string_view part) { bytes += part; }).write_catalog(catalog);
  EXPECT_THROW(Read{bytes}, Error);

  bytes = file_header();
  ChunkEncoder().append(bytes, ChunkType::batch, std::string(max_chunk_bytes + 1, 0));
  EXPECT_THROW(Read{bytes}, Error);

  EXPECT_THROW(
      Read{Written({model::Batch{.sites = {{}},
                                 .commands = std::vector<model::Command>(max_batch_events + 1)}})
               .bytes},
      Error);
}

TEST(Pattern, FitsTheWholeName) {
  EXPECT_TRUE(base::matches("a*c?e*", "abbcde"));
  EXPECT_TRUE(base::matches("*", ""));
  EXPECT_TRUE(base::matches("a\\*", "a*"));
  EXPECT_FALSE(base::matches("a\\*", "ab"));
  EXPECT_FALSE(base::matches("gemm", "gemm2"));
  EXPECT_FALSE(base::matches(std::string(50, '*') + "b", std::string(5000, 'a')));
}

TEST(Names, LoseTheirNamespacesAndDeepArguments) {
  const std::string name =
      "void at::native::(anonymous namespace)::fill<4, at::Pair<float, c10::Half> >(int, float*)";
  EXPECT_EQ(base::simplify_name(name, 0), "fill<…>");
  EXPECT_EQ(base::simplify_name(name, 1), "fill<4, Pair<…>>");
  EXPECT_EQ(base::simplify_name(name, 2), "fill<4, Pair<float, Half>>");
  EXPECT_EQ(base::bare_name(name), "fill");
  for (const std::string result :
       {"std::enable_if<(8)<(9), void>::type", "std::enable_if<!(false), void>::type",
        "cuda::std::__4::enable_if<is_same<int, Of<int>::type >::value, void>::type"}) {
    EXPECT_EQ(base::simplify_name(result + " a::norm<int, 8>(int*)", 1), "norm<int, 8>");
  }
  EXPECT_EQ(base::bare_name("(native kernel)"), "(native kernel)");
  EXPECT_EQ(base::demangle("_Z5saxpyifPf"), "saxpy(int, float, float*)");
}

}  // namespace
}  // namespace kernlap::klap
