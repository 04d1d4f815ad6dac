#include "base/stacks/memory_map.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/file.hpp"

namespace kernlap::base {
namespace {

/// Takes the text up to a separator off the line, and all the separators after it.
std::string_view take_field(std::string_view& line, char separator) {
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(line.find_first_not_of(separator, field.size()), line.size()));
  return field;
}

std::uint64_t from_hexadecimal(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return value;
}

/// A line reads "BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH".
MappedRange parse_range(std::string_view line) {
  MappedRange range;
  range.begin = from_hexadecimal(take_field(line, '-'));
  range.end = from_hexadecimal(take_field(line, ' '));
  range.is_executable = take_field(line, ' ').find('x') != std::string_view::npos;
  range.file_offset = from_hexadecimal(take_field(line, ' '));
  take_field(line, ' ');
  take_field(line, ' ');
  constexpr std::string_view deleted = " (deleted)";
  range.is_deleted = line.ends_with(deleted);
  range.path = line.substr(0, line.size() - (range.is_deleted ? deleted.size() : 0));
  return range;
}

}  // namespace

std::vector<MappedRange> read_memory_map(const std::string& process) {
  const std::string text = File("/proc/" + process + "/maps", File::Mode::read).read_all();
  std::vector<MappedRange> map;
  for (std::string_view rest = text; !rest.empty();) {
    map.push_back(parse_range(take_field(rest, '\n')));
  }
  return map;
}

const MappedRange* range_at(const std::vector<MappedRange>& map, std::uint64_t address) {
  const auto found = std::ranges::upper_bound(map, address, {}, &MappedRange::end);
  return found != map.end() && found->begin <= address ? &*found : nullptr;
}

ModuleFile file_of(const MappedRange& range) {
  struct stat status{};
  if (range.is_deleted || !range.path.starts_with('/') || stat(range.path.c_str(), &status) != 0) {
    return {range.path};
  }
  return {range.path, static_cast<std::uint64_t>(status.st_size),
          (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

}  // namespace kernlap::base
