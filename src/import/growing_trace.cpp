#include "import/growing_trace.hpp"

#include <algorithm>
#include <utility>

#include "import/run_receiver.hpp"
#include "klap/reader.hpp"

namespace kernlap::imports {
namespace {

/// Passes a whole run on to a sink, and keeps its catalog and facts.
class RunKeeper final : public model::RunVisitor {
 public:
  RunKeeper(model::Sink& sink, model::Catalog& catalog, model::RunFacts& facts)
      : sink_(sink), catalog_(catalog), facts_(facts) {}

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {}
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    sink_.on_batch(catalog, batch);
  }
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    sink_.on_progress(catalog, facts.progress);
    catalog_ = catalog;
    facts_ = std::move(facts);
  }

 private:
  model::Sink& sink_;
  model::Catalog& catalog_;
  model::RunFacts& facts_;
};

}  // namespace

GrowingTrace::GrowingTrace(Recording recording, Formats formats)
    : formats_(formats),
      companions_(std::move(recording.companions)),
      facts_{.path = std::move(recording.path), .copies = std::move(recording.copies)} {}

GrowingTrace::~GrowingTrace() = default;

const model::Catalog& GrowingTrace::catalog() const {
  return reader_ ? reader_->catalog() : foreign_catalog_;
}

void GrowingTrace::catch_up(model::Sink& sink) {
  if (facts_.progress.ended) {
    return;
  }
  // A summary-only trace is replaced as a whole, and not extended.
  if (!reader_ || facts_.totals) {
    InputFile file(facts_.path, companions_);
    if (!klap::starts_as_trace(file.head())) {
      const model::Selection everything;
      TimeAxis axis;
      RunKeeper keeper(sink, foreign_catalog_, facts_);
      RunReceiver receiver({.path = facts_.path, .copies = facts_.copies}, everything, axis, keeper,
                           {});
      format_of(file, formats_).read(file, receiver);
      return;
    }
    reader_ = std::make_unique<klap::TraceReader>(file.release_stream(), file.path(),
                                                  std::string(file.head()));
  }
  read_new_chunks(sink);
}

void GrowingTrace::read_new_chunks(model::Sink& sink) {
  for (model::Batch batch; reader_->next(batch);) {
    sink.on_batch(reader_->catalog(), batch);
  }
  reader_->suspend();
  sink.on_progress(reader_->catalog(), reader_->progress());
  facts_.start_ns = reader_->catalog().runs[1].start_ns;
  facts_.axis_start_ns = facts_.start_ns;
  facts_.progress = reader_->progress();
  facts_.end_ns = std::max(facts_.progress.now_ns, facts_.start_ns);
  facts_.complete = reader_->complete();
  facts_.damaged_chunks = reader_->damaged_chunks();
  facts_.reading_notices = reader_->notices();
  facts_.totals = reader_->totals();
}

}  // namespace kernlap::imports
