#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/text/names.hpp"
#include "base/text/pattern.hpp"
#include "kernlap/error.hpp"
#include "klap/limits.hpp"
#include "klap/reader.hpp"
#include "klap/writer.hpp"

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
  }
  return batch;
}

struct Written {
  explicit Written(const std::vector<model::Batch>& batches) {
    TraceWriter writer([&](std::string_view part) { bytes += part; });
    model::Catalog catalog;
    catalog.runs.add({.host = "here"});
    catalog.names.add(std::string("k\0\xff", 3));
    for (const model::Batch& batch : batches) {
      writer.on_batch(catalog, batch);
      batch_ends.push_back(bytes.size());
    }
    writer.on_progress(catalog, {.now_ns = 1, .ended = true});
  }
  std::string bytes;
  std::vector<std::size_t> batch_ends;
};

struct Read {
  explicit Read(const std::string& bytes) {
    std::FILE* file = std::tmpfile();
    std::fwrite(bytes.data(), 1, bytes.size(), file);
    std::fseek(file, 0, SEEK_SET);
    TraceReader reader(file, "test");
    for (model::Batch batch; reader.next(batch);) {
      batches.push_back(batch);
    }
    complete = reader.complete();
    name = reader.catalog().names[1];
  }
  std::vector<model::Batch> batches;
  bool complete;
  std::string name;
};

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
  EXPECT_EQ(base::bare_name("(native kernel)"), "(native kernel)");
  EXPECT_EQ(base::demangle("_Z5saxpyifPf"), "saxpy(int, float, float*)");
}

}  // namespace
}  // namespace kernlap::klap
