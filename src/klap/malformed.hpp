// The error that the parts of the reader throw.
#pragma once

#include "kernlap/error.hpp"

namespace kernlap::klap {

/// A chunk whose checksum holds but whose content breaks the format or its limits. The message
/// gives only the cause; TraceReader adds the file.
class Malformed : public Error {
 public:
  using Error::Error;
};

}  // namespace kernlap::klap
