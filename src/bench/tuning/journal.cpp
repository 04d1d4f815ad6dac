#include "bench/tuning/journal.hpp"

#include <algorithm>
#include <sstream>

#include "base/file.hpp"
#include "base/text/output.hpp"
#include "bench/tuning/messages.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, point, fault, kernel, local, samples_ns,
                                   host_samples_ns, first_call_ns, batch, uses_markers, stopped_by,
                                   difference, notes)

Journal::Journal(std::string path, const std::string& sweep, IfStale if_stale)
    : path_(std::move(path)) {
  const std::string header = one_line({{"kernlap_journal", sweep}});
  const std::string content = base::exists(path_) ? read_whole_file(path_) : "";
  const bool goes_on = content.starts_with(header + '\n');
  if (!goes_on && !content.empty()) {
    if (!content.starts_with(R"({"kernlap_journal":)")) {
      throw Error(path_ + ": this is no journal of kernlap, and it would be overwritten");
    }
    if (if_stale == IfStale::refuse) {
      throw Error(path_ +
                  ": this journal is of another source, other inputs or other settings; remove it, "
                  "or name another");
    }
  }
  base::require_writable(path_);
  if (goes_on) {
    load(content.substr(header.size()));
    mode_ = std::ios::app;
    preamble_ = content.ends_with('\n') ? "" : "\n";
  } else {
    preamble_ = header + '\n';
  }
}

void Journal::load(const std::string& content) {
  std::istringstream lines(content);
  for (std::string line; std::getline(lines, line);) {
    try {
      const nlohmann::json entry = nlohmann::json::parse(line);
      const Variant variant = entry.at("variant");
      earlier_[entry.at("device")][variant.point] = variant;
    } catch (const nlohmann::json::exception&) {
      continue;  // an interruption cut this line short, so its variant is tried again
    }
  }
}

std::vector<Variant> Journal::earlier(const std::string& device, const Point& problem) const {
  std::vector<Variant> found;
  if (const auto variants = earlier_.find(device); variants != earlier_.end()) {
    for (const auto& [point, variant] : variants->second) {
      if (point.size() > problem.size() &&
          std::equal(problem.begin(), problem.end(), point.begin())) {
        found.push_back(variant);
      }
    }
  }
  return found;
}

void Journal::add(const std::string& device, const Variant& variant) {
  if (path_.empty()) {
    return;
  }
  if (!file_.is_open()) {
    file_.open(path_, mode_);
    file_ << preamble_;
  }
  if (!(file_ << one_line({{"device", device}, {"variant", variant}}) << '\n' << std::flush)) {
    throw Error(path_ + ": cannot write: " + base::last_error());
  }
}

}  // namespace kernlap::bench::tuning
