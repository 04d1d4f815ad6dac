// Decides whether the outputs of one problem's variants are right.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/tuning/output_check.hpp"
#include "bench/tuning/plan.hpp"
#include "bench/tuning/variant.hpp"

namespace kernlap::bench::tuning {

class Judge {
 public:
  explicit Judge(const Plan& plan) : plan_(plan) {}

  /// Every variant must give these outputs. Throws Error if they contradict a reference file.
  void set_reference(const Point& point, std::vector<Output> outputs);
  /// Throws a Fault if the outputs are not those of the reference variant or files. With no such
  /// reference, the first variant to come here takes its place, and a difference is only noted.
  void examine(Variant& variant, std::vector<Output> outputs);

  [[nodiscard]] bool has_reference() const { return has_variant_ || !plan_.expected.empty(); }
  /// Whether the reference variant wrote nothing new but zeros, so that the check proves little.
  [[nodiscard]] bool is_reference_idle() const;
  /// The variant that the others are held against, if there is one yet.
  [[nodiscard]] const std::optional<Point>& baseline() const { return baseline_; }

 private:
  [[nodiscard]] std::optional<std::string> difference_from_files(
      const std::vector<Output>& outputs) const;
  [[nodiscard]] std::optional<std::string> difference_from_baseline(
      const std::vector<Output>& outputs) const;

  const Plan& plan_;
  const Tolerance tolerance_{plan_.tolerance, plan_.absolute_tolerance};
  bool has_variant_ = false;
  std::optional<Point> baseline_;
  std::vector<Output> baseline_outputs_;
};

}  // namespace kernlap::bench::tuning
