#include "collect/unrecorded_time.hpp"

#include <algorithm>

namespace kernlap::collect {

void UnrecordedTime::begin_cause(std::int64_t at_ns) {
  ++causes_;
  since_ns_ = std::max(recorded_from_ns_, std::min(at_ns, since_ns_.value_or(at_ns)));
}

void UnrecordedTime::end_cause(std::int64_t at_ns) {
  if (--causes_ > 0 || !since_ns_) {
    return;
  }
  if (at_ns > *since_ns_) {
    assembler_.add_span({.site = assembler_.sites.intern({.kind = model::Kind::unrecorded}),
                         .begin_ns = *since_ns_,
                         .end_ns = at_ns});
    recorded_from_ns_ = at_ns;
  }
  since_ns_.reset();
}

}  // namespace kernlap::collect
