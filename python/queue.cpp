#include "queue.hpp"

#include "backends/descriptor.hpp"

namespace kernlap::python {
namespace {

constexpr std::string_view cpu_name = "cpu";

/// The result has `user_queues`.
const backends::Descriptor& backend_named(const std::string& name) {
  for (const backends::Descriptor* backend : backends::descriptors()) {
    if (backend->name == name && backend->user_queues) {
      return *backend;
    }
  }
  throw Error("kernlap has no back end named " + name + " that takes a queue");
}

}  // namespace

Marker Queue::mark() const {
  if (backend == cpu_name) {
    return cpu::mark();
  }
  return backend_named(backend).user_queues.value().mark({handle, device});
}

std::unique_ptr<bench::Device> Queue::open_device() const {
  if (backend == cpu_name) {
    return bench::open_device(bench::Backend::cpu, 0);
  }
  const backends::Descriptor& descriptor = backend_named(backend);
  auto opened = descriptor.user_queues.value().open_device({handle, device});
  if (opened->name.empty()) {
    opened->name = backend + ' ' + descriptor.queue_word;
  }
  return opened;
}

}  // namespace kernlap::python
