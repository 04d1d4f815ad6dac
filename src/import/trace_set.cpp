#include "import/trace_set.hpp"

#include <algorithm>

#include "import/run_receiver.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {

void read_traces(const std::vector<std::string>& paths, const model::Selection& selection,
                 model::RunVisitor& visitor, const std::function<void(double)>& on_progress,
                 Formats formats) {
  const std::vector<Recording> recordings =
      distinct_recordings(find_traces(paths, formats), formats);
  TimeAxis axis;
  std::uint64_t total_bytes = 0;
  for (const Recording& recording : recordings) {
    total_bytes += recording.bytes;
    if (recording.run) {
      axis.add(*recording.run);
    }
  }
  std::uint64_t done_bytes = 0;
  const auto on_bytes_read = [&](std::uint64_t bytes) {
    if (on_progress && total_bytes != 0) {
      on_progress(std::min(
          1.0, static_cast<double>(done_bytes + bytes) / static_cast<double>(total_bytes)));
    }
  };
  bool has_read_any = false;
  for (const Recording& recording : recordings) {
    InputFile file(recording.path, recording.companions);
    RunReceiver receiver(recording, selection, axis, visitor, on_bytes_read);
    format_of(file, formats).read(file, receiver);
    has_read_any = has_read_any || receiver.has_passed_on_a_run();
    done_bytes += recording.bytes;
  }
  if (!has_read_any) {
    throw Error("none of the traces is of a rank that --rank names");
  }
}

void read_open_trace(InputFile& file, model::RunVisitor& visitor) {
  const model::Selection everything;
  TimeAxis axis;
  RunReceiver receiver({.path = file.path()}, everything, axis, visitor, {});
  format_of(file).read(file, receiver);
}

}  // namespace kernlap::imports
