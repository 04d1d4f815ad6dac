// Keeps account of what a reader leaves out because only a later release knows it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

namespace kernlap::klap {

class Omissions {
 public:
  /// Notes a thing such as "column 209", or with an `owner`, "field 12 of Device". The texts must
  /// be literals. A thing that is noted again counts once.
  void note(std::string_view what, std::uint64_t number, std::string_view owner = {});

  /// Lists the first few things, and is empty if nothing was left out.
  [[nodiscard]] std::string describe() const;

 private:
  std::set<std::tuple<std::string_view, std::string_view, std::uint64_t>> things_;
  bool has_more_ = false;
};

}  // namespace kernlap::klap
