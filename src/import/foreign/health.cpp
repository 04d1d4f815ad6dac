#include "import/foreign/health.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/text/units.hpp"

namespace kernlap::imports {
namespace {

/// Kernels of one stream really overlap, by microseconds. No device lets them do so for this long.
constexpr std::int64_t impossible_overlap_ns = 1'000'000'000;

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    if (bytes <= 0) {
      return false;
    }
    text.remove_prefix(bytes);
  }
  return true;
}

}  // namespace

Health::Health(const GatheredTrace& trace)
    : trace_(trace), stream_ends_ns_(trace.streams.size(), -model::time_limit_ns) {}

void Health::note_work(const GatheredEvent& work, const WorkType& type,
                       std::int64_t call_begin_ns) {
  if (type.role == WorkRole::kernel) {
    ++kernels_;
    kernels_without_launch_ += call_begin_ns == model::missing ? 1 : 0;
  }
  if (!is_measured(work)) {
    return;
  }
  if (work.begin_ns < call_begin_ns) {
    ++early_commands_;
    most_early_ns_ = std::max(most_early_ns_, call_begin_ns - work.begin_ns);
  }
  std::int64_t& stream_end_ns = stream_ends_ns_[type.stream];
  long_overlaps_ += stream_end_ns - work.begin_ns >= impossible_overlap_ns ? 1 : 0;
  stream_end_ns = work.end_ns;
}

void Health::add_warnings_of_reading(const std::string& path,
                                     std::vector<model::Notice>& notices) const {
  const Losses& losses = trace_.losses;
  if (losses.kernels + losses.other_events != 0) {
    notices.push_back(
        {"unreadable_events",
         fmt::format("{}: {} broken and left out, with {} among them.", path,
                     base::counted(losses.kernels + losses.other_events, "event is", "events are"),
                     base::counted(losses.kernels, "kernel", "kernels"))});
  }
  if (losses.repaired_events != 0) {
    notices.push_back(
        {"repaired_events",
         fmt::format("{}: {} no valid JSON, but could be repaired.", path,
                     base::counted(losses.repaired_events, "event was", "events were"))});
  }
  std::uint64_t bad_names = 0;
  for (Text text = 0; text < trace_.texts.size(); ++text) {
    bad_names += is_utf8(trace_.texts[text]) ? 0 : 1;
  }
  if (bad_names != 0) {
    notices.push_back({"repaired_events",
                       fmt::format("{}: {} bytes that are no UTF-8. The events were kept.", path,
                                   base::counted(bad_names, "name holds", "names hold"))});
  }
}

std::vector<model::Notice> Health::warnings(const std::string& path) const {
  std::vector<model::Notice> notices;
  const auto warn = [&](const std::string& code, const std::string& message) {
    notices.push_back({code, fmt::format("{}: {}", path, message)});
  };
  for (const model::Notice& notice : trace_.notices) {
    warn(notice.code, notice.message);
  }
  add_warnings_of_reading(path, notices);
  if (kernels_ == 0 && trace_.losses.is_cut) {
    warn("no_kernels",
         "the file holds no kernels as far as it can be read. They may be in the part that is "
         "lost.");
  } else if (kernels_ == 0) {
    warn("no_kernels",
         "the file holds no kernels. None ran while it was recorded, or its profiler was not asked "
         "for them.");
  } else if (kernels_without_launch_ != 0) {
    const bool has_no_launches =
        kernels_without_launch_ == kernels_ && !trace_.advice_without_calls.empty();
    warn("kernels_without_launch",
         fmt::format("{} of {} no launch in the file, and so no host time, range or call site. {}",
                     base::format_count(kernels_without_launch_),
                     base::counted(kernels_, "kernel has", "kernels have"),
                     has_no_launches ? trace_.advice_without_calls
                                     : "Those launches lie outside what was recorded."));
  }
  if (early_commands_ != 0) {
    warn("clocks_disagree",
         fmt::format("{} before the call that launched it, by up to {}. The clocks of host and "
                     "device disagree, so trust no latency. Durations are not affected.",
                     base::counted(early_commands_, "command starts", "commands each start"),
                     base::format_time(most_early_ns_)));
  }
  if (long_overlaps_ != 0) {
    warn("long_overlap",
         fmt::format("{} the next one of its stream by more than a second. The profiler has "
                     "probably written wrong durations, which are shown as they stand.",
                     base::counted(long_overlaps_, "command overlaps", "commands each overlap")));
  }
  return notices;
}

}  // namespace kernlap::imports
