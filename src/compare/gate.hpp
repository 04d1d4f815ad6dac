// Decides whether a comparison fails a build.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compare/comparison.hpp"

namespace kernlap::compare {

enum class Fault : std::uint8_t { slower, failed, missing, inconclusive, wall };
std::string_view to_string(Fault fault);

struct Gate {
  std::set<Fault> fails_on{Fault::slower, Fault::failed};

  /// Takes the values of --fail-on. With no words it is the usual gate. Throws Error.
  static Gate parse(const std::vector<std::string>& words);

  /// Those of `fails_on` that the comparison has.
  [[nodiscard]] std::vector<Fault> faults_of(const Comparison& comparison) const;
  /// 1 for a fault, and 2 if nothing could be compared.
  [[nodiscard]] int exit_status(const Comparison& comparison) const;
  /// Whether more runs could not change a row's verdict, or the wall time's if that gates.
  [[nodiscard]] bool is_settled(const Comparison& comparison) const;
};

/// The first of Comparison::overall that makes the program slower as a whole, or null. Idle time
/// that only takes the place of a faster kernel does not.
const ComparedRow* slower_part_of(const Comparison& comparison);

}  // namespace kernlap::compare
