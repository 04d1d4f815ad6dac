#pragma once

#include <stdexcept>

namespace kernlap {

/// What kernlap throws. The message is one line: what failed, on what, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernlap
