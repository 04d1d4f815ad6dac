// A folder for a test's files, and a visitor that writes down what it is shown.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "import/trace_set.hpp"

namespace kernlap::imports {

/// Lists events as "NAME BEGIN END", with times from the start of the earliest run.
struct EventLister final : model::RunVisitor {
  [[nodiscard]] bool accounts_for_all_time() const override { return true; }

  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& facts) override {
    origin_ns = facts.axis_start_ns;
  }
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    const auto list = [&](const model::Site& site, std::int64_t begin_ns, std::int64_t end_ns) {
      const bool is_hidden = (site.flags & model::Site::hidden) != 0;
      events.push_back((is_hidden ? "hidden " : "") + catalog.names[site.name] + ' ' +
                       std::to_string(begin_ns - origin_ns) + ' ' +
                       std::to_string(end_ns - origin_ns));
    };
    for (const model::Command& command : batch.commands) {
      list(batch.sites[command.site], command.start_ns, command.end_ns);
    }
    for (const model::Span& span : batch.spans) {
      list(batch.sites[span.site], span.begin_ns, span.end_ns);
    }
    ++batches;
  }
  void end_run(const model::Catalog& /*catalog*/, model::RunFacts& facts) override {
    runs.push_back(facts);
  }

  std::int64_t origin_ns = 0;
  std::size_t batches = 0;
  std::vector<std::string> events;
  std::vector<model::RunFacts> runs;
};

class WithFolder : public testing::Test {
 public:
  void SetUp() override { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  /// Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return (folder / name).string();
  }

  std::filesystem::path folder = std::filesystem::path(testing::TempDir()) /
                                 ("kernlap-test-" + std::to_string(std::random_device()()));
};

}  // namespace kernlap::imports
