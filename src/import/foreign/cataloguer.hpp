// Enters the threads, devices and streams of a GatheredTrace into the catalog, and makes a site of
// each type of event.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "import/foreign/gathered_trace.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {

class Cataloguer {
 public:
  Cataloguer(const GatheredTrace& trace, model::Builder& builder);

  [[nodiscard]] model::BackendId backend() const { return backend_; }
  model::Id thread(std::uint32_t index);
  /// The process that owns the scope's streams.
  model::Id process_of(Scope scope);
  model::Id name(Text text);

  /// These lack what depends on the moment: the zone, the stack and the call.
  model::Site site_of(const HostType& type);
  model::Site site_of(const WorkType& type);

  void apply_launch(std::uint32_t launch, model::Site& site) const;

 private:
  model::Id process(std::int64_t pid);
  void add_devices();

  struct KnownKernel {
    model::Id name = 0;
    bool is_collective = false;
  };

  const GatheredTrace& trace_;
  model::Builder& builder_;
  model::BackendId backend_;
  std::map<Scope, std::int64_t> pids_;
  std::map<std::uint32_t, model::Id> devices_;
  // These are caches, by the indices of the trace's tables. 0 means not yet entered.
  std::vector<model::Id> threads_;
  std::vector<model::Id> queues_;
  std::vector<model::Id> names_;
  std::vector<model::Id> attributes_;
  std::vector<KnownKernel> kernels_;
};

}  // namespace kernlap::imports
