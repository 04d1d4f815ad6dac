// Reads traces for a page: into the summary, the timeline and the flame graph.
//
// A run with too many events is read twice. Only its findings tell which stretches deserve their
// full detail, and the findings are known only at its end.
#pragma once

#include <functional>

#include "analyze/summary.hpp"
#include "model/run_visitor.hpp"
#include "report/page.hpp"

namespace kernlap::report::timeline {

struct PageSource {
  /// Shows the visitor all runs.
  std::function<void(model::RunVisitor& visitor)> read;
  bool can_read_again = true;  ///< a pipe cannot, and then no stretch has more detail than the rest
  analyze::Grouping grouping = analyze::Grouping::none;
};

struct PageReading {
  analyze::TraceSummary summary;
  EventViews views;
};

PageReading read_for_page(const PageSource& source);

}  // namespace kernlap::report::timeline
