#include "import/input_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "kernlap/error.hpp"

namespace kernlap::imports {

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      stream_(std::fopen(path_.c_str(), "rb"), [](std::FILE* open) { return std::fclose(open); }) {
  if (!stream_) {
    throw Error(fmt::format("{}: cannot open: {}", path_, std::generic_category().message(errno)));
  }
  read_into(head_, head_bytes);
}

void InputFile::read_into(std::string& buffer, std::size_t bytes) {
  buffer.resize(bytes);
  buffer.resize(std::fread(buffer.data(), 1, bytes, stream_.get()));
  if (std::ferror(stream_.get()) != 0) {
    throw Error(fmt::format("{}: cannot read: {}", path_, std::generic_category().message(errno)));
  }
}

std::string_view InputFile::read_some() {
  if (!std::exchange(has_given_head_, true)) {
    return head_;
  }
  constexpr std::size_t part_bytes = std::size_t{1} << 16;
  read_into(part_, part_bytes);
  return part_;
}

std::string InputFile::read_rest() {
  std::string rest;
  for (std::string_view part = read_some(); !part.empty(); part = read_some()) {
    rest += part;
  }
  return rest;
}

}  // namespace kernlap::imports
