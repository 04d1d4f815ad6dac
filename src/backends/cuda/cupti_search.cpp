#include "backends/cuda/cupti_search.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "backends/cuda/cupti_places.hpp"
#include "backends/cuda/names.hpp"
#include "base/file.hpp"
#include "base/library.hpp"
#include "base/process.hpp"

namespace kernlap::cuda_agent {
namespace {

using base::Library;

constexpr int oldest_major = 12;
constexpr int newest_tested_major = 13;
constexpr const char* tested_releases = "CUDA 12.0 to 13.2";

// CUPTI's versions count up to CUDA 12.9. From CUDA 13 on, 130201 stands for 13.2 Update 1.
constexpr std::uint32_t version_of_12_0 = 18;
constexpr std::uint32_t version_of_12_9 = 28;
constexpr std::uint32_t version_of_13_0 = 130000;
constexpr std::uint32_t version_of_13_3 = 130300;
constexpr std::uint32_t version_of_14_0 = 140000;

bool is_tested(std::uint32_t version) {
  return (version >= version_of_12_0 && version <= version_of_12_9) ||
         (version >= version_of_13_0 && version < version_of_13_3);
}

/// The newest major version of CUDA that the driver runs; 0 if there is no driver, or only the stub
/// that a toolkit has for linking.
int driver_major() {
  int version = 0;
  int (*ask)(int*) = nullptr;
  const bool answers =
      Library::load(cuda::driver_name).find("cuDriverGetVersion", ask) && ask(&version) == 0;
  return answers ? version / 1000 : 0;
}

/// The file names to look for, the best first. CUPTI needs a driver of its own major version or a
/// later one, and the program's libraries want the major version of their CUDA runtime.
std::vector<std::string> wanted_names(int driver) {
  std::vector<std::string> names;
  const int newest = driver == 0 ? newest_tested_major : std::max(driver, oldest_major);
  for (int major = newest; major >= oldest_major; --major) {
    const bool has_runtime =
        !loaded_libraries_named("libcudart.so." + std::to_string(major)).empty();
    names.insert(has_runtime ? names.begin() : names.end(), "libcupti.so." + std::to_string(major));
  }
  return names;
}

Library search_for_cupti(int driver) {
  // Two copies in one process would fight over the driver. A wheel may have renamed its copy.
  for (const std::string& path : loaded_libraries_named("libcupti")) {
    if (Library library = Library::loaded(path); library.symbol("cuptiGetVersion") != nullptr) {
      return library;
    }
  }
  const std::vector<std::string> names = wanted_names(driver);
  for (const std::string& folder : cupti_folders()) {
    for (const std::string& name : names) {
      const std::string path = (folder + '/').append(name);
      if (Library library = base::exists(path) ? Library::load(path) : Library(); library) {
        return library;
      }
    }
  }
  Library library;
  for (const std::string& name : names) {
    if (library = Library::load(name); library) {
      break;
    }
  }
  return library;
}

/// Goes by the library's soname, which needs no call into it.
int major_of(const std::string& path) {
  constexpr std::string_view stem = "libcupti.so.";
  const std::string soname = soname_of(path);
  int major = 0;
  if (soname.starts_with(stem)) {
    std::from_chars(soname.data() + stem.size(), soname.data() + soname.size(), major);
  }
  return major;
}

bool find_functions(const Library& library, cupti::Functions& functions) {
  library.find("cuptiGetDeviceId", functions.device_of_context);
  return library.find("cuptiActivityEnable", functions.enable_records) &&
         library.find("cuptiActivityEnableLatencyTimestamps", functions.enable_latency_stamps) &&
         library.find("cuptiActivityFlushAll", functions.flush) &&
         library.find("cuptiActivityGetNextRecord", functions.next_record) &&
         library.find("cuptiActivityGetNumDroppedRecords", functions.take_dropped_count) &&
         library.find("cuptiActivityRegisterCallbacks", functions.register_buffers) &&
         library.find("cuptiEnableCallback", functions.enable_callback) &&
         library.find("cuptiGetCallbackName", functions.callback_name) &&
         library.find("cuptiGetResultString", functions.result_name) &&
         library.find("cuptiGetTimestamp", functions.read_clock) &&
         library.find("cuptiSubscribe", functions.subscribe) &&
         library.find("cuptiUnsubscribe", functions.unsubscribe);
}

}  // namespace

FoundCupti find_cupti() {
  const int driver = driver_major();
  const std::string named = base::variable("KERNLAP_CUPTI");
  const Library library = named.empty() ? search_for_cupti(driver) : Library::load(named);
  FoundCupti found;
  const auto refuse = [&found](const char* code, const std::string& cause) {
    found.warning_code = code;
    found.warning = "CUDA kernels are not recorded: " + cause;
    return found;
  };

  int (*ask_version)(std::uint32_t*) = nullptr;
  if (!library.find("cuptiGetVersion", ask_version)) {
    return refuse("no_cupti", "CUPTI was not found (" +
                                  (library ? "the library is not CUPTI" : library.error()) +
                                  "). Install it, or name libcupti.so in KERNLAP_CUPTI.");
  }
  found.path = base::module_path(reinterpret_cast<void*>(ask_version));
  found.major = major_of(found.path);
  const std::string remedy =
      std::string(" Name the CUPTI of ") + tested_releases + " in KERNLAP_CUPTI.";
  // CUPTI 11.8 reports the same version as 12.0, so only its name gives it away.
  if (found.major != 0 && found.major < oldest_major) {
    return refuse("cupti_version", found.path + " is the CUPTI of CUDA 11." + remedy);
  }
  // Without a driver, any call into CUPTI 13.2 recurses until the stack overflows.
  const bool suits_driver = driver != 0 && driver >= found.major;
  if ((suits_driver || found.major == oldest_major) && ask_version(&found.version) != 0) {
    return refuse("cupti_failed", found.path + " does not tell its version.");
  }
  if (driver == 0) {
    return refuse("cupti_failed", "there is no CUDA driver, without which CUPTI cannot start.");
  }
  if (!suits_driver) {
    return refuse("cupti_failed", found.path + " needs a driver for CUDA " +
                                      std::to_string(found.major) + ", and this one is for CUDA " +
                                      std::to_string(driver) + '.');
  }

  const std::string subject = found.path + " has version " + std::to_string(found.version);
  if (found.version < version_of_12_0) {
    return refuse("cupti_version", subject + ", which is older than CUDA 12.0." + remedy);
  }
  // Only a major version may move a record's fields. One of them is a pointer, so a wrong guess
  // could crash the program, and that risk is the user's to take.
  if (found.version >= version_of_14_0 && named.empty()) {
    return refuse("cupti_version", subject +
                                       ", a newer major version whose records kernlap might "
                                       "misread. To try it anyway, name it in KERNLAP_CUPTI.");
  }
  if (!find_functions(library, found.functions)) {
    return refuse("cupti_version", found.path + " lacks a function that kernlap needs." + remedy);
  }
  found.is_usable = true;
  if (!is_tested(found.version)) {
    found.warning_code = "cupti_untested";
    found.warning = subject + ", which is untested: kernlap knows the records of " +
                    tested_releases + ". It is used, and each record's kind and size are checked.";
  }
  return found;
}

}  // namespace kernlap::cuda_agent
