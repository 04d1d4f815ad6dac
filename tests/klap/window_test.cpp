#include <gtest/gtest.h>

#include <random>

#include "klap/trace_bytes.hpp"

namespace kernlap::klap {
namespace {

/// Five batches that cover a second each, and are too large to lie in the reader's buffer.
std::vector<model::Batch> five_seconds() {
  std::mt19937_64 random(5);
  std::vector<model::Batch> batches(5, {.sites = {{}}});
  std::int64_t start_ns = 0;
  for (model::Batch& batch : batches) {
    for (int index = 0; index < 1000; ++index, start_ns += 1'000'000) {
      batch.commands.push_back({.status = model::Status::timed,
                                .start_ns = start_ns,
                                .end_ns = start_ns + 5,
                                .id = random()});
    }
  }
  return batches;
}

constexpr model::Window third_second{2'000'000'000, 3'000'000'000};

TEST(Window, GetsOnlyItsBatchesAndLearnsHowTheOthersEnd) {
  const std::vector<model::Batch> batches = five_seconds();
  const std::string bytes = Written(batches).bytes;
  const Read read(bytes, third_second);
  EXPECT_EQ(read.batches, std::vector{batches[2]});
  EXPECT_EQ(read.reader.skipped().last_command_end_ns, 4'999'000'005);
  EXPECT_EQ(read.reader.bytes_read(), bytes.size());
  EXPECT_TRUE(read.complete);
}

TEST(Window, DoesNotLookInsideTheOtherBatches) {
  Written written(five_seconds());
  written.bytes[written.batch_ends[0] - 100] ^= 1;
  EXPECT_FALSE(Read(written.bytes).complete);
  EXPECT_TRUE(Read(written.bytes, third_second).complete);
}

TEST(Window, DoesNotCountABatchThatIsCut) {
  const Written written(five_seconds());
  for (const std::size_t missing_bytes : {1, 5000}) {
    const Read read(written.bytes.substr(0, written.batch_ends[4] - missing_bytes), third_second);
    EXPECT_EQ(read.reader.skipped().last_command_end_ns, 3'999'000'005);
    EXPECT_FALSE(read.complete);
  }
}

TEST(Window, NeverAppliesAnExtentToAnotherBatchThanItsOwn) {
  const std::vector<model::Batch> batches = five_seconds();
  const Written written(batches);
  // The second batch and the third's extent are lost, so the second's extent meets the third batch.
  const auto batch_after = [&](std::size_t end) { return written.bytes.find("KLCH", end + 1); };
  std::string bytes = written.bytes.substr(0, batch_after(written.batch_ends[0]));
  bytes += written.bytes.substr(batch_after(written.batch_ends[1]));
  const Read read(bytes, third_second);
  EXPECT_EQ(read.batches, std::vector{batches[2]});
  EXPECT_EQ(read.reader.damaged_chunks(), 2);
}

}  // namespace
}  // namespace kernlap::klap
