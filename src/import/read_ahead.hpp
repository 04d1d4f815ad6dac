// Reads and unpacks a file on a thread of its own, while the caller parses what came before.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/pipeline.hpp"
#include "import/input_file.hpp"

namespace kernlap::imports {

/// Is told how much of a file has been read, for the line of progress. It may be empty.
using OnBytesRead = std::function<void(std::uint64_t)>;

/// Nobody else may read the file while this lives.
class ReadAhead {
 public:
  ReadAhead(InputFile& file, OnBytesRead on_bytes_read);

  /// Appends the next part of the file to `text`. Returns false at its end. Throws Error.
  bool append_to(std::string& text);

 private:
  struct Part {
    std::string text;
    std::uint64_t bytes_read = 0;  ///< of the file, up to the part's end
  };

  OnBytesRead on_bytes_read_;
  base::Producer<Part> parts_;
};

}  // namespace kernlap::imports
