// Reads and unpacks a file on a thread of its own, while the caller parses what came before.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "import/input_file.hpp"

namespace kernlap::imports {

/// Is told how much of a file has been read, for the line of progress. It may be empty.
using OnBytesRead = std::function<void(std::uint64_t)>;

/// Nobody else may read the file while this lives.
class ReadAhead {
 public:
  ReadAhead(InputFile& file, OnBytesRead on_bytes_read);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Appends the next part of the file to `text`. Returns false at its end. Throws Error.
  bool append_to(std::string& text);

 private:
  void read_parts();

  InputFile& file_;
  OnBytesRead on_bytes_read_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> parts_;
  std::uint64_t bytes_read_ = 0;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::thread thread_;  ///< last, as it uses the other members from its start
};

}  // namespace kernlap::imports
