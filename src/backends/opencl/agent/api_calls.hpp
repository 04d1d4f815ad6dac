// Records the calls that are no command, wait or build.
#pragma once

#include "backends/opencl/agent/layer.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::opencl_agent {

/// What a call did to a device's memory. See record::ApiCall.
struct MemoryChange {
  record::Id device = 0;
  std::int64_t bytes = 0;
};

/// no_ticks while nothing is recorded.
inline Ticks begin_api_call() {
  return record::is_recording() ? record::now() : no_ticks;
}

inline void record_api_call(record::Id operation, Ticks begin, Ticks end, bool has_failed,
                            MemoryChange change = {}) {
  if (begin != no_ticks) {
    record::write_api_call({.backend = backend,
                            .operation = operation,
                            .begin = begin,
                            .end = end,
                            .has_failed = has_failed,
                            .device = change.device,
                            .bytes = change.bytes});
  }
}

/// A function gives either an error code, or an object that is null if it failed.
inline bool is_failure(cl_int code) {
  return code != CL_SUCCESS;
}
inline bool is_failure(const void* object) {
  return object == nullptr;
}

}  // namespace kernlap::opencl_agent
