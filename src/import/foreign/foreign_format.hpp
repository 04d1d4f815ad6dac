// Completes the Format of another profiler, given the function that gathers a file's events.
#pragma once

#include <fmt/core.h>

#include "import/foreign/gathered_trace.hpp"
#include "import/foreign/linker.hpp"
#include "import/format.hpp"
#include "import/read_ahead.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {

/// Throws an Error that gives the cause. The caller adds the file's name.
using Gather = void (*)(InputFile& file, const OnBytesRead& on_bytes_read, GatheredTrace& trace);

inline void gather_from(Gather gather, InputFile& file, const OnBytesRead& on_bytes_read,
                        GatheredTrace& trace) {
  try {
    gather(file, on_bytes_read, trace);
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(file.path() + ": ")) {
      throw;
    }
    throw Error(fmt::format("{}: {}", file.path(), error.what()));
  }
  trace.losses.is_cut = trace.losses.is_cut || file.is_damaged();
}

/// `format` needs its name, its endings and `recognises`.
template <Gather GatherEvents>
Format foreign_format(Format format) {
  format.read = [](InputFile& file, Receiver& receiver) {
    GatheredTrace trace;
    gather_from(
        GatherEvents, file, [&](std::uint64_t bytes) { receiver.on_bytes_read(bytes); }, trace);
    deliver(trace, file.path(), receiver);
  };
  format.read_run = [](InputFile& file) -> std::optional<model::Run> {
    GatheredTrace trace;
    gather_from(GatherEvents, file, {}, trace);
    return trace.described_run();
  };
  format.is_foreign = true;
  return format;
}

}  // namespace kernlap::imports
