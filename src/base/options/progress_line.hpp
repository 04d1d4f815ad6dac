// The line of progress that long commands show.
#pragma once

#include <cstdint>
#include <string>

namespace kernlap::base {

/// Shows how far long work has come, on a terminal only, and wipes itself out at the end.
class ProgressLine {
 public:
  explicit ProgressLine(std::string activity);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  void update(double share);
  void wipe();

 private:
  std::string activity_;
  std::int64_t next_ns_;
  bool is_shown_ = false;
};

}  // namespace kernlap::base
