#include "model/extent.hpp"

namespace kernlap::model {

void Extent::merge(const Extent& other) {
  first_ns = std::min(first_ns, other.first_ns);
  last_ns = std::max(last_ns, other.last_ns);
  last_command_end_ns = std::max(last_command_end_ns, other.last_command_end_ns);
  marks_omissions = marks_omissions || other.marks_omissions;
}

}  // namespace kernlap::model
