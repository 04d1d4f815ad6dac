// A Sink for tests, which keeps all that it is given.
#pragma once

#include <vector>

#include "model/sink.hpp"

namespace kernlap::model {

struct KeptTrace final : Sink {
  void on_batch(const Catalog& /*catalog*/, const Batch& batch) override {
    batches.push_back(batch);
  }
  void on_progress(const Catalog& /*catalog*/, const Progress& latest) override {
    progress = latest;
  }

  std::vector<Batch> batches;
  Progress progress;
};

}  // namespace kernlap::model
