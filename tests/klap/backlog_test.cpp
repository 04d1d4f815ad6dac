#include "klap/backlog.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "klap/trace_bytes.hpp"

namespace kernlap::klap {
namespace {

class KeptBatches final : public model::Sink {
 public:
  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& batch) override {
    batches.push_back(batch);
  }
  void on_progress(const model::Catalog& /*catalog*/,
                   const model::Progress& /*progress*/) override {}

  std::vector<model::Batch> batches;
};

class BacklogTest : public testing::Test {
 protected:
  static constexpr std::int64_t flood_ns = 1000;
  static constexpr std::int64_t calm_ns = 1'000'000'000;

  BacklogTest() { backlog_.read_back_from(path_); }
  ~BacklogTest() override {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  /// Writes a batch that differs from all the others, `after_ns` after the one before.
  void add(std::int64_t after_ns, bool is_written = true) {
    model::Batch batch{.sites = {{}}, .commands = std::vector<model::Command>(2000)};
    batch.commands[0].id = sent_.size() + 1;
    const auto offset = static_cast<std::uint64_t>(file_.tellp());
    if (is_written) {
      writer_.on_batch(catalog_, batch);
    }
    backlog_.add(catalog_, batch, is_written ? std::optional(offset) : std::nullopt,
                 now_ns_ += after_ns);
    sent_.push_back(batch);
  }

  std::string path_ =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name() + ".klap";
  std::ofstream file_{path_, std::ios::binary};
  TraceWriter writer_{[this](std::string_view bytes) { file_ << bytes << std::flush; }};
  model::Catalog catalog_ = small_catalog();
  KeptBatches sink_;
  Backlog backlog_{sink_};
  std::vector<model::Batch> sent_;
  std::int64_t now_ns_ = 0;
};

TEST_F(BacklogTest, PutsOffEachFloodAndThenGivesEveryBatchInOrder) {
  for (int flood = 0; flood < 2; ++flood) {
    add(calm_ns);
    const std::size_t before = sent_.size();
    for (int count = 0; count < 5; ++count) {
      add(flood_ns);
    }
    backlog_.work_off_some(catalog_, now_ns_ + flood_ns);
    EXPECT_EQ(sink_.batches.size(), before);
    add(calm_ns);
    EXPECT_EQ(sink_.batches.size(), before + 2);
    backlog_.work_off_some(catalog_, now_ns_ + calm_ns);
    EXPECT_EQ(sink_.batches, sent_);
  }
  EXPECT_FALSE(backlog_.has_lost_batches());
}

TEST_F(BacklogTest, LosesNothingWhenWritingFailsInAFlood) {
  add(flood_ns);
  add(flood_ns);
  add(flood_ns, false);
  add(flood_ns, false);
  EXPECT_EQ(sink_.batches, sent_);
}

TEST_F(BacklogTest, TellsWhenSomethingElseHasEmptiedTheFile) {
  add(calm_ns);
  add(flood_ns);
  add(flood_ns);
  std::ofstream(path_, std::ios::binary | std::ios::trunc).close();
  backlog_.work_off_all(catalog_);
  EXPECT_TRUE(backlog_.has_lost_batches());
}

}  // namespace
}  // namespace kernlap::klap
