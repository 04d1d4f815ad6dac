// Stands between the reader of one file and a RunVisitor. It moves the run onto the common time
// axis, cuts it down to the selection, and works out the facts of the run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "import/batch_filter.hpp"
#include "import/format.hpp"
#include "import/time_axis.hpp"
#include "import/trace_files.hpp"
#include "model/run_visitor.hpp"

namespace kernlap::imports {

class RunReceiver final : public Receiver {
 public:
  RunReceiver(const Recording& recording, const model::Selection& selection, TimeAxis& axis,
              model::RunVisitor& visitor, std::function<void(std::uint64_t)> on_bytes_read);

  std::optional<model::Window> wanted_window(const model::Run& run) override;
  void on_bytes_read(std::uint64_t bytes) override;
  void on_file_facts(FileFacts facts) override { file_facts_ = std::move(facts); }
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override;
  void on_progress(const model::Catalog& catalog, const model::Progress& progress) override;

  /// False if the selection has left the whole run out.
  [[nodiscard]] bool has_passed_on_a_run() const { return filter_.has_value(); }

 private:
  [[nodiscard]] bool is_wanted(const model::Run& run) const;
  model::Window place_on_axis(const model::Run& run, bool is_described);
  bool begin_run_once(const model::Catalog& catalog);
  void describe_end(const model::Catalog& catalog, const model::Progress& progress);

  const model::Selection& selection_;
  TimeAxis& axis_;
  model::RunVisitor& visitor_;
  std::function<void(std::uint64_t)> on_bytes_read_;
  FileFacts file_facts_;
  model::RunFacts facts_;
  std::optional<BatchFilter> filter_;  ///< set once the visitor's run has begun
  model::Batch changed_batch_;
};

}  // namespace kernlap::imports
