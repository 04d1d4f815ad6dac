// The results of a sweep, written as they come, so that an interrupted sweep can go on.
//
// The file has a line of JSON that names the sweep, and then one for each variant. A later line
// replaces an earlier one of the same variant.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "bench/tuning/variant.hpp"

namespace kernlap::bench::tuning {

class Journal {
 public:
  /// What becomes of a journal that another sweep has left.
  enum class IfStale { replace, refuse };

  /// Keeps nothing.
  Journal() = default;
  /// `sweep` differs whenever the results could. Throws Error if the file cannot be written, or if
  /// it exists and is no journal.
  Journal(std::string path, const std::string& sweep, IfStale if_stale);

  /// The variants of a problem that earlier runs have finished on this device.
  [[nodiscard]] std::vector<Variant> earlier(const std::string& device, const Point& problem) const;
  void add(const std::string& device, const Variant& variant);
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void load(const std::string& content);

  std::string path_;
  // The file is only opened for the first variant, so a sweep that cannot start leaves none.
  std::ofstream file_;
  std::ios::openmode mode_ = std::ios::trunc;
  std::string preamble_;
  std::map<std::string, std::map<Point, Variant>> earlier_;  ///< by device
};

}  // namespace kernlap::bench::tuning
