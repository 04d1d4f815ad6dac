#pragma once

#include <stdexcept>

#include "kernlap/api.h"

namespace kernlap {

/// What kernlap throws. The message says what failed, on what, and what to do.
#if defined(_WIN32)
class Error : public std::runtime_error {
#else
class KERNLAP_API Error : public std::runtime_error {
#endif
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernlap
