#include "import/trace_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "base/text/paths.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

Recording read_head(const std::string& path, Formats formats) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(base::path_of(path), error);
  Recording recording{.path = path, .bytes = error ? 0 : bytes};
  if (recording.bytes != 0) {
    InputFile file(path);
    if (const Format& format = format_of(file, formats); format.read_run != nullptr) {
      recording.run = format.read_run(file);
    }
  }
  return recording;
}

/// No two recordings start in the same nanosecond on one host. Where a trace does not say when it
/// started, only a file of the same size is taken for its copy.
auto identity_of(const model::Run& run, std::uint64_t bytes) {
  return std::tuple(run.start_ns, run.start_unix_ns, run.rank, run.host, run.boot_id, run.command,
                    run.start_ns == 0 ? bytes : 0);
}

/// Lists the files of a folder whose names end as those of some format do. Throws Error if there
/// are none.
std::vector<std::string> traces_in(const std::string& folder, Formats formats) {
  std::vector<std::string_view> endings;
  for (const Format& format : formats) {
    endings.insert(endings.end(), format.endings.begin(), format.endings.end());
  }
  std::vector<std::string> files;
  std::error_code folder_error;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(base::path_of(folder), folder_error)) {
    const std::string name = entry.path().filename().string();
    const bool is_named_as_trace =
        !name.starts_with('.') && std::ranges::any_of(endings, [&](std::string_view ending) {
          return name.ends_with(ending);
        });
    std::error_code error;
    if (is_named_as_trace && !entry.is_other(error) && !entry.is_directory(error)) {
      files.push_back(entry.path().string());
    }
  }
  if (folder_error) {
    throw Error(fmt::format("{}: {}", folder, folder_error.message()));
  }
  if (files.empty()) {
    std::string wanted;
    for (const std::string_view ending : endings) {
      wanted += fmt::format("{}{}", wanted.empty() ? "" : " or ", ending);
    }
    throw Error(fmt::format("{}: the folder holds no {} file", folder, wanted));
  }
  // Shorter names come first, so that rank 2 comes before rank 10.
  std::ranges::sort(files, {}, [](const std::string& name) {
    return std::pair(name.size(), std::string_view(name));
  });
  return files;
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
  for (const std::string& path : files) {
    Recording found = read_head(path, formats);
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
