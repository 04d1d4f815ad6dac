// Follows a trace that may still be written, for `kernlap top`.
#pragma once

#include <cstdint>
#include <memory>

#include "import/format.hpp"
#include "import/trace_files.hpp"
#include "model/run_visitor.hpp"
#include "model/sink.hpp"

namespace kernlap::klap {
class TraceReader;
}

namespace kernlap::imports {

/// Each byte is read once, and the file is open only while it is read, as a job may have more ranks
/// than a process may have open files. Only kernlap's own traces grow; others are read whole.
class GrowingTrace {
 public:
  explicit GrowingTrace(Recording recording, Formats formats = all_formats());
  GrowingTrace(const GrowingTrace&) = delete;
  GrowingTrace& operator=(const GrowingTrace&) = delete;
  ~GrowingTrace();

  /// Gives the sink the batches that are new, and then the latest progress. Throws Error.
  void catch_up(model::Sink& sink);

  // These describe the trace as of the last `catch_up`.
  [[nodiscard]] const model::Catalog& catalog() const;
  [[nodiscard]] const model::RunFacts& facts() const { return facts_; }

 private:
  void read_new_chunks(model::Sink& sink);

  Formats formats_;
  std::vector<std::string> companions_;
  model::RunFacts facts_;
  std::unique_ptr<klap::TraceReader> reader_;
  model::Catalog foreign_catalog_;
};

}  // namespace kernlap::imports
