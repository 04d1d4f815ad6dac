#include "capture/cuda/cupti_search.hpp"

#include <vector>

#include "platform/process.hpp"

namespace kernlap::cuda_agent {
namespace {

using platform::Library;

/// Those whose records are known to begin as activities.cpp reads them: CUDA 12.0 to 13.0.
bool is_verified(std::uint32_t version) {
  return (version >= 18 && version <= 28) || (version >= 130000 && version < 130100);
}

/// CUPTI does not work with a driver of an older major version.
std::vector<std::string> usable_majors() {
  int version = 0;
  if (int (*ask)(int*) = nullptr;
      Library::load(platform::cuda_driver_name).find("cuDriverGetVersion", ask)) {
    ask(&version);
  }
  return version > 0 && version < 13000 ? std::vector<std::string>{"12"}
                                        : std::vector<std::string>{"13", "12"};
}

std::vector<std::string> cupti_candidates() {
  std::vector<std::string> paths;
  const std::vector<std::string> majors = usable_majors();
  for (const std::string& major : majors) {
    const std::string runtime =
        platform::module_path(Library::loaded("libcudart.so." + major).symbol("cudaFree"));
    // As a toolkit lays them out, and as Python's wheels do.
    for (const char* place : {"/", "/../extras/CUPTI/lib64/", "/../../cuda_cupti/lib/"}) {
      if (!runtime.empty()) {
        paths.push_back(runtime.substr(0, runtime.rfind('/'))
                            .append(place)
                            .append("libcupti.so.")
                            .append(major));
      }
    }
  }
  std::vector<std::string> folders;
  for (const std::string& root : {platform::variable("CUDA_HOME"), platform::variable("CUDA_PATH"),
                                  std::string("/usr/local/cuda")}) {
    if (!root.empty()) {
      folders.insert(folders.end(),
                     {root + "/lib64/", root + "/lib/", root + "/extras/CUPTI/lib64/"});
    }
  }
#ifdef KERNLAP_CUPTI_FOLDER
  folders.emplace_back(KERNLAP_CUPTI_FOLDER "/");
#endif
  folders.emplace_back();
  for (const std::string& folder : folders) {
    for (const std::string& major : majors) {
      paths.push_back((folder + "libcupti.so.").append(major));
    }
  }
  return paths;
}

Library load_cupti() {
  if (const std::string named = platform::variable("KERNLAP_CUPTI"); !named.empty()) {
    return Library::load(named);
  }
  // Two copies in one process would fight over the driver.
  for (const char* name :
       {"libcupti.so.13", "libcupti.so.12", "libcupti.so.14", "libcupti.so.11.8"}) {
    if (Library library = Library::loaded(name)) {
      return library;
    }
  }
  Library library;
  for (const std::string& path : cupti_candidates()) {
    if (library = Library::load(path); library) {
      break;
    }
  }
  return library;
}

}  // namespace

FoundCupti find_cupti() {
  FoundCupti found{load_cupti()};
  int (*ask)(std::uint32_t*) = nullptr;
  if (!found.library.find("cuptiGetVersion", ask)) {
    found.problem_code = "no_cupti";
    found.problem = "CUDA kernels are not recorded, as CUPTI was not found (" +
                    (found.library ? "the library is not CUPTI" : found.library.error()) +
                    "). Install it, or name libcupti.so in KERNLAP_CUPTI.";
    return found;
  }
  found.path = platform::module_path(reinterpret_cast<void*>(ask));
  if (ask(&found.version) != 0 || !is_verified(found.version)) {
    found.problem_code = "cupti_version";
    found.problem = "CUDA kernels are not recorded: " + found.path + " has version " +
                    std::to_string(found.version) +
                    ", whose records kernlap might misread. Name the CUPTI of CUDA 12.0 to 13.0 in "
                    "KERNLAP_CUPTI.";
  }
  return found;
}

}  // namespace kernlap::cuda_agent
