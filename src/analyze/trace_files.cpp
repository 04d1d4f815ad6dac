#include "analyze/trace_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "base/text/paths.hpp"
#include "kernlap/error.hpp"
#include "klap/reader.hpp"

namespace kernlap::analyze {
namespace {

Recording read_head(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(base::path_of(path), error);
  Recording recording{.path = path, .bytes = error ? 0 : bytes};
  if (recording.bytes != 0) {
    if (klap::TraceReader reader(path); reader.read_run()) {
      recording.run = reader.catalog().runs[1];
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

}  // namespace

std::vector<std::string> find_traces(const std::vector<std::string>& paths) {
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
    std::vector<std::string> inside;
    std::error_code folder_error;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(base::path_of(path), folder_error)) {
      const bool is_special = entry.is_other(error) || entry.is_directory(error);
      if (entry.path().extension() == ".klap" && !is_special &&
          !entry.path().filename().string().starts_with('.')) {
        inside.push_back(entry.path().string());
      }
    }
    if (inside.empty()) {
      throw Error(
          fmt::format("{}: {}", path,
                      folder_error ? folder_error.message() : "the folder holds no .klap file"));
    }
    // Shorter first, so that rank 2 comes before rank 10.
    std::ranges::sort(inside, {}, [](const std::string& name) {
      return std::pair(name.size(), std::string_view(name));
    });
    std::ranges::for_each(inside, add);
  }
  return files;
}

std::vector<Recording> distinct_recordings(const std::vector<std::string>& files) {
  std::vector<Recording> recordings;
  std::map<decltype(identity_of({}, 0)), std::size_t> places;
  for (const std::string& path : files) {
    Recording found = read_head(path);
    const std::size_t place =
        found.run ? places.try_emplace(identity_of(*found.run, found.bytes), recordings.size())
                        .first->second
                  : recordings.size();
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

std::string describe_copy(const std::string& copy, const std::string& original) {
  return fmt::format("{} holds the same run as {}, and was left out.", copy, original);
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

}  // namespace kernlap::analyze
