// The interface through which a recording is passed on. The collector, model::Builder and the
// readers of files call it; the writer of files and the analysis implement it.
#pragma once

#include "model/catalog.hpp"
#include "model/event.hpp"
#include "model/progress.hpp"

namespace kernlap::model {

/// Takes a recording as it is made or read. The catalog only grows from call to call, and already
/// holds every id that the call's other argument uses.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  Sink(Sink&&) = delete;
  Sink& operator=(Sink&&) = delete;
  virtual ~Sink() = default;

  virtual void on_batch(const Catalog& catalog, const Batch& batch) = 0;
  virtual void on_progress(const Catalog& catalog, const Progress& progress) = 0;
};

}  // namespace kernlap::model
