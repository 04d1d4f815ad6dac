// Pages in one file, which need no network and no server. web/ holds what runs in them.
#pragma once

#include <string>
#include <string_view>

#include "analyze/summary.hpp"

namespace kernlap::report {

/// `view` is "summary", "bench" or "comparison", and `json` its data.
std::string page(std::string_view view, std::string_view json);

/// The parts of a trace's page that are made from its events, each as JSON.
struct EventViews {
  std::string timeline = "null";
  std::string flame = "null";
};

/// Under 10 MB: the shortest kernels lose first their charts, and then their rows.
std::string summary_page(const analyze::TraceSummary& summary, const EventViews& views = {});

}  // namespace kernlap::report
