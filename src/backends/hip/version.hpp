// The versions of the HIP runtime whose hook kernlap knows.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace kernlap::hip {

class RuntimeVersion {
 public:
  /// `number` is what hipRuntimeGetVersion gives.
  explicit RuntimeVersion(int number)
      : major_(number / 10'000'000), minor_(number / 100'000 % 100) {}

  [[nodiscard]] std::string text() const {
    return std::to_string(major_) + '.' + std::to_string(minor_);
  }

  /// The size of the runtime's private type hip_api_data_t; none where it is not known. To add a
  /// version, take the size from its header hip_prof_str.h, check the offsets of
  /// agent/function_table.cpp against that header, and run hip_runtime_checks.py on it.
  [[nodiscard]] std::optional<std::size_t> call_frame_bytes() const {
    if (major_ == 5 && minor_ == 7) {
      return 840;
    }
    if ((major_ == 6 && minor_ <= 4) || (major_ == 7 && minor_ <= 2)) {
      return 1520;
    }
    return std::nullopt;
  }

 private:
  int major_;
  int minor_;
};

}  // namespace kernlap::hip
