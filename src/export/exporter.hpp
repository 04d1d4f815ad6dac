// What a format that holds every event implements. Each streams, so memory does not grow with the
// trace.
#pragma once

#include <memory>

#include "base/text/output.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::exports {

class Exporter : public model::RunVisitor {
 public:
  /// After the last run.
  virtual void finish() = 0;
};

// Each of these has a line in formats.cpp. `output` outlives the exporter, and the caller commits
// it.
std::unique_ptr<Exporter> perfetto_exporter(base::Output& output);
std::unique_ptr<Exporter> chrome_exporter(base::Output& output);
std::unique_ptr<Exporter> csv_exporter(base::Output& output);
std::unique_ptr<Exporter> sqlite_exporter(base::Output& output);
/// Stacks of zones, call sites and host samples, each with its time.
std::unique_ptr<Exporter> folded_exporter(base::Output& output);

}  // namespace kernlap::exports
