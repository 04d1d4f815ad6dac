// Reads any bytes as another profiler's trace, and summarises it. The first bytes choose the
// reader.
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "analyze/summary_builder.hpp"
#include "import/trace_set.hpp"
#include "kernlap/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // SQLite opens a database by its name, so the input must be a file.
  static const std::string path = "import-input-" + std::to_string(getpid());
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  try {
    kernlap::analyze::SummaryBuilder builder;
    kernlap::imports::read_traces({path}, {}, builder);
    static_cast<void>(builder.finish());
  } catch (const kernlap::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  std::remove(path.c_str());
  return 0;
}
