#include "import/trace_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "base/text/paths.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

/// A file, or the files of one run, before any description of the run is read.
struct Candidate {
  Recording recording;
  const Format* format = nullptr;  ///< unknown for a pipe
};

std::vector<Candidate> candidates_among(const std::vector<std::string>& files, Formats formats) {
  std::vector<Candidate> candidates;
  std::map<std::string, std::size_t> places_by_prefix;
  for (const std::string& path : files) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(base::path_of(path), error);
    Candidate found{.recording = {.path = path, .bytes = error ? 0 : bytes}};
    if (found.recording.bytes != 0) {
      found.format = &format_of(InputFile(path), formats);
    }
    std::size_t place = candidates.size();
    if (found.format != nullptr && found.format->run_prefix != nullptr) {
      place = places_by_prefix.try_emplace(found.format->run_prefix(path), place).first->second;
    }
    if (place == candidates.size()) {
      candidates.push_back(std::move(found));
    } else {
      candidates[place].recording.companions.push_back(path);
    }
  }
  return candidates;
}

std::vector<Recording> described_recordings(const std::vector<std::string>& files,
                                            Formats formats) {
  std::vector<Candidate> candidates = candidates_among(files, formats);
  std::vector<Recording> recordings;
  for (auto& [recording, format] : candidates) {
    if (format != nullptr && format->read_run != nullptr &&
        (!format->is_foreign || candidates.size() > 1)) {
      InputFile file(recording.path, recording.companions);
      recording.run = format->read_run(file);
    }
    recordings.push_back(std::move(recording));
  }
  return recordings;
}

/// No two recordings start in the same nanosecond on one host. Where a trace does not say when it
/// started, only a file of the same size is taken for its copy.
auto identity_of(const model::Run& run, std::uint64_t bytes) {
  return std::tuple(run.start_ns, run.start_unix_ns, run.rank, run.host, run.boot_id, run.command,
                    run.start_ns == 0 ? bytes : 0);
}

/// Lists the files of a folder, without hidden ones, pipes and devices. Throws Error.
std::vector<std::string> plain_files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code folder_error;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(base::path_of(folder), folder_error)) {
    const std::string name = entry.path().filename().string();
    std::error_code error;
    if (!name.starts_with('.') && !entry.is_other(error) && !entry.is_directory(error)) {
      files.push_back(entry.path().string());
    }
  }
  if (folder_error) {
    throw Error(fmt::format("{}: {}", folder, folder_error.message()));
  }
  // Shorter names come first, so that rank 2 comes before rank 10.
  std::ranges::sort(files, {}, [](const std::string& name) {
    return std::pair(name.size(), std::string_view(name));
  });
  return files;
}

bool is_trace_of(const Format& format, const std::string& path) {
  const bool is_named_so = std::ranges::any_of(
      format.endings, [&](std::string_view ending) { return path.ends_with(ending); });
  return is_named_so && (!format.is_foreign || format.recognises(InputFile(path).head()));
}

/// Lists the traces of a folder. Beside kernlap's own, what other formats it holds is usually an
/// export of those, and profilers write one run in several formats too. So of the foreign formats
/// only the first counts, and only without others. Throws Error if there is no trace.
std::vector<std::string> traces_in(const std::string& folder, Formats formats) {
  const std::vector<std::string> files = plain_files_in(folder);
  std::vector<std::string> traces;
  const auto list_those = [&](const auto& is_trace) {
    std::ranges::copy_if(files, std::back_inserter(traces), is_trace);
  };
  list_those([&](const std::string& path) {
    return std::ranges::any_of(formats, [&](const Format& format) {
      return !format.is_foreign && is_trace_of(format, path);
    });
  });
  std::string wanted;
  bool has_foreign_formats = false;
  for (const Format& format : formats) {
    has_foreign_formats = has_foreign_formats || format.is_foreign;
    if (!format.is_foreign) {
      wanted +=
          fmt::format("{}{}", wanted.empty() ? "" : " or ", fmt::join(format.endings, " or "));
    } else if (traces.empty()) {
      list_those([&](const std::string& path) { return is_trace_of(format, path); });
    }
  }
  if (traces.empty()) {
    throw Error(fmt::format("{}: the folder holds no {} file{}", folder, wanted,
                            has_foreign_formats ? ", and no trace of another profiler" : ""));
  }
  return traces;
}

}  // namespace

std::vector<std::string> find_traces(const std::vector<std::string>& paths, Formats formats) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::set<fs::path> seen;
  std::error_code error;
  const auto add = [&](const std::string& file) {
    const fs::path real = fs::canonical(base::path_of(file), error);
    if (error || seen.insert(real).second) {
      files.push_back(file);
    }
  };
  for (const std::string& path : paths) {
    if (!fs::is_directory(base::path_of(path), error)) {
      add(path);
      continue;
    }
    std::ranges::for_each(traces_in(path, formats), add);
  }
  return files;
}

std::vector<Recording> distinct_recordings(const std::vector<std::string>& files, Formats formats) {
  std::vector<Recording> recordings;
  std::map<decltype(identity_of({}, 0)), std::size_t> places;
  for (Recording& found : described_recordings(files, formats)) {
    std::size_t place = recordings.size();
    if (found.run) {
      place = places.try_emplace(identity_of(*found.run, found.bytes), place).first->second;
    }
    if (place == recordings.size()) {
      recordings.push_back(std::move(found));
      continue;
    }
    Recording& known = recordings[place];
    if (found.bytes > known.bytes) {
      std::swap(found.path, known.path);
      std::swap(found.companions, known.companions);
      known.bytes = found.bytes;
    }
    known.copies.push_back(found.path);
  }
  return recordings;
}

std::vector<std::vector<Recording>> group_into_jobs(std::vector<Recording> recordings) {
  std::ranges::stable_sort(recordings, {}, [](const Recording& recording) {
    return recording.run ? recording.run->start_unix_ns : 0;
  });
  std::vector<std::vector<Recording>> jobs;
  std::size_t open_job = 0;
  std::set<std::int64_t> its_ranks;
  for (Recording& recording : recordings) {
    const std::optional<std::int64_t> rank = recording.run ? recording.run->rank : std::nullopt;
    if (!rank) {
      jobs.emplace_back().push_back(std::move(recording));
      continue;
    }
    if (its_ranks.empty() || its_ranks.contains(*rank)) {
      its_ranks.clear();
      open_job = jobs.size();
      jobs.emplace_back();
    }
    its_ranks.insert(*rank);
    jobs[open_job].push_back(std::move(recording));
  }
  return jobs;
}

}  // namespace kernlap::imports
