// Counts what is odd about an imported trace, and puts it into warnings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "import/foreign/gathered_trace.hpp"

namespace kernlap::imports {

class Health {
 public:
  explicit Health(const GatheredTrace& trace);

  /// Work must be given in about the order of its starts. `call_begin_ns` may be missing.
  void note_work(const GatheredEvent& work, const WorkType& type, std::int64_t call_begin_ns);
  [[nodiscard]] std::vector<model::Notice> warnings(const std::string& path) const;

 private:
  void add_warnings_of_reading(const std::string& path, std::vector<model::Notice>& notices) const;

  const GatheredTrace& trace_;
  std::vector<std::int64_t> stream_ends_ns_;
  std::uint64_t kernels_ = 0;
  std::uint64_t kernels_without_launch_ = 0;
  std::uint64_t early_commands_ = 0;
  std::int64_t most_early_ns_ = 0;
  std::uint64_t long_overlaps_ = 0;
};

}  // namespace kernlap::imports
