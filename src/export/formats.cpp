#include "export/formats.hpp"

#include <algorithm>

#include "kernlap/error.hpp"

namespace kernlap::exports {

const std::vector<Format>& formats() {
  static const std::vector<Format> table{
      {"perfetto", {".pftrace"}, perfetto_exporter, 5'000'000},
      {"chrome", {".json"}, chrome_exporter, 1'000'000},
      {"csv", {".csv"}, csv_exporter},
      {"sqlite", {".sqlite", ".db"}, sqlite_exporter},
      {"folded", {".folded"}, folded_exporter},
  };
  return table;
}

const Format& format_named(std::string_view name) {
  const auto found = std::ranges::find(formats(), name, &Format::name);
  if (found == formats().end()) {
    throw Error("there is no export format " + std::string(name));
  }
  return *found;
}

}  // namespace kernlap::exports
