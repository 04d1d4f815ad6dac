#include "bench/tuning/settings.hpp"

#include <algorithm>
#include <filesystem>

#include "base/file.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

void override_named_items(std::vector<Setting>& items, const std::vector<Setting>& flags) {
  const auto from_file = std::ssize(items);
  for (const Setting& flag : flags) {
    const std::string prefix = flag.text.substr(0, flag.text.find('=')) + '=';
    const auto same = std::find_if(items.begin(), items.begin() + from_file,
                                   [&](const Setting& it) { return it.text.starts_with(prefix); });
    if (same != items.begin() + from_file) {
      *same = flag;
    } else {
      items.push_back(flag);
    }
  }
}

}  // namespace

const std::vector<SettingName>& setting_names() {
  using Settings = SpaceSettings;
  static const std::vector<SettingName> names{
      {"kernel", "--kernel", "NAME", "The kernel to measure; needed if the file has several",
       &Settings::kernel},
      {"global", "--global", "SIZES",
       "The total number of work-items (threads), as in 1M,4M or 'n / WPT x n'", nullptr,
       &Settings::global},
      {"local", "--local", "SIZES",
       "The work-group (block) sizes to try; by default the kernel or the driver chooses", nullptr,
       &Settings::local},
      {"arg", "--arg", "NAME=VALUE",
       "An argument of the kernel: a number or, for a buffer, LENGTH[:random|zero|one|index] or "
       "FILE.npy",
       nullptr, &Settings::arguments, true},
      {"define", "-D,--define", "NAME=VALUES",
       "A macro and the values to try, as in 1,2,4 or 1..8 or 4..64:x2", nullptr,
       &Settings::defines, true},
      {"problem", "--problem", "NAME=VALUES",
       "A size of the problem; each value has a winner of its own", nullptr, &Settings::problems,
       true},
      {"restrict", "--restrict", "CONDITION",
       "Try only the variants for which this condition holds", nullptr, &Settings::restrictions},
      {"reference", "--reference", "NAME=VALUE",
       "Check outputs against the variant with this value, or a buffer against FILE.npy", nullptr,
       &Settings::references, true},
      {"tolerance", "--tolerance", "SHARE",
       "The relative error that a floating-point output may have", &Settings::tolerance},
      {"absolute-tolerance", "--absolute-tolerance", "N",
       "The absolute error that any output may have on top of that", &Settings::absolute_tolerance},
      {"build-options", "--build-options", "TEXT", "Further options for the compiler",
       &Settings::build_options},
      {"shared", "--shared", "BYTES", "Dynamic shared memory of a block, for a .cu file",
       &Settings::shared},
      {"bytes", "--bytes", "N",
       "The bytes that one work-item reads and writes, to show a throughput", &Settings::bytes},
      {"flops", "--flops", "N",
       "The floating-point operations of one work-item, to show a throughput", &Settings::flops}};
  return names;
}

void override_settings(SpaceSettings& settings, const SpaceSettings& flags) {
  for (const SettingName& name : setting_names()) {
    if (name.single != nullptr) {
      if (flags.*name.single) {
        settings.*name.single = flags.*name.single;
      }
      continue;
    }
    std::vector<Setting>& items = settings.*name.list;
    const std::vector<Setting>& given = flags.*name.list;
    if (name.has_named_items) {
      override_named_items(items, given);
    } else if (name.list == &SpaceSettings::restrictions) {
      items.insert(items.end(), given.begin(), given.end());
    } else if (!given.empty()) {
      items = given;
    }
  }
}

std::string read_whole_file(const std::string& path) {
  if (std::error_code error; std::filesystem::is_directory(path, error)) {
    throw Error(path + ": cannot read: it is a folder");
  }
  const base::File file(path, base::File::Mode::read);
  if (!file) {
    throw Error(path + ": cannot read: " + base::last_error());
  }
  return file.read_all();
}

}  // namespace kernlap::bench::tuning
