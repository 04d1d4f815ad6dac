// The runtime's rings, with the test in the place of the collector inside the process.
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#include "record/control.hpp"
#include "record/writer.hpp"

namespace kernlap::record {
namespace {

class Rings : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(connect());
    control_ = runtime->attach_local();
    ASSERT_NE(control_, nullptr);
    control_->has_ended = 1;  // so that a full ring is not waited for
  }
  void TearDown() override { runtime->detach_local(); }

  static bool write_number(std::uint64_t number) {
    return try_write(this_writer(),
                     ValueRecord{header(Type::counter, sizeof(ValueRecord)), no_ticks, number});
  }

  /// Reads every ring to its head. Returns the numbers, with a 0 for each gap.
  static std::vector<std::uint64_t> read_numbers() {
    std::vector<std::uint64_t> numbers;
    for (std::uint32_t index = 0; Block* block = runtime->block(index); ++index) {
      const std::uint64_t capacity = block->bytes - sizeof(Block);
      std::atomic<std::uint64_t>& tail = block->readers[local_reader].tail;
      while (block->type == BlockType::ring && tail != block->head) {
        const std::uint64_t offset = tail % capacity;
        ValueRecord record{};
        std::memcpy(&record, block->data() + offset, std::min(sizeof record, capacity - offset));
        if (record.header.type == Type::counter || record.header.type == Type::gap) {
          numbers.push_back(record.header.type == Type::counter ? record.value : 0);
        }
        tail +=
            record.header.type == Type::wrap ? capacity - offset : record.header.words * word_bytes;
      }
    }
    return numbers;
  }

  Control* control_ = nullptr;
};

TEST_F(Rings, RecordsComeOutWholeAndInOrderAcrossManyWraps) {
  std::vector<std::uint64_t> written(9973);
  for (std::uint64_t round = 0; round < 20; ++round) {
    std::iota(written.begin(), written.end(), 1 + (round * written.size()));
    for (const std::uint64_t number : written) {
      ASSERT_TRUE(write_number(number));
    }
    ASSERT_EQ(read_numbers(), written);
  }
}

TEST_F(Rings, AFullRingOverwritesNothingAndMarksTheGap) {
  std::vector<std::uint64_t> written;
  while (write_number(written.size() + 1)) {
    written.push_back(written.size() + 1);
  }
  EXPECT_GT(written.size(), 40'000);  // a ring has a mebibyte, and a record 24 bytes
  EXPECT_EQ(read_numbers(), written);
  ASSERT_TRUE(write_number(7));
  EXPECT_EQ(read_numbers(), (std::vector<std::uint64_t>{0, 7}));
}

TEST_F(Rings, AThreadThatEndsLeavesItsRingToTheNext) {
  const auto count_blocks = [] {
    std::uint32_t count = 0;
    while (runtime->block(count) != nullptr) {
      ++count;
    }
    return count;
  };
  std::thread(write_number, 1).join();
  const std::uint32_t blocks = count_blocks();
  std::thread(write_number, 2).join();
  EXPECT_EQ(count_blocks(), blocks);
  EXPECT_EQ(read_numbers(), (std::vector<std::uint64_t>{1, 2}));
}

TEST_F(Rings, EqualDefinitionsShareAnIdOnEveryThread) {
  const Id first = define_name("first");
  Id on_other_thread = 0;
  std::thread([&] { on_other_thread = define_name("first"); }).join();
  EXPECT_EQ(on_other_thread, first);
  EXPECT_GT(define_name("second"), first);
}

TEST_F(Rings, AnyNumberOfBackEndsAreCapturedAndFlushedByTheirNames) {
  static int flushes = 0;
  EXPECT_FALSE(runtime->flush(no_ticks, no_ticks));
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    EXPECT_FALSE(runtime->is_captured(name));
    runtime->add_flusher(name, [](Ticks /*from*/, Ticks /*to*/) { ++flushes; });
    EXPECT_TRUE(runtime->is_captured(name));
  }
  EXPECT_TRUE(runtime->flush(no_ticks, no_ticks));
  EXPECT_EQ(flushes, 6);
}

}  // namespace
}  // namespace kernlap::record
