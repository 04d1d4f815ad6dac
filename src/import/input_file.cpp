#include "import/input_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "import/foreign/text.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports {
namespace {

constexpr std::size_t part_bytes = std::size_t{1} << 18;

}  // namespace

InputFile::InputFile(std::string path, std::vector<std::string> companions)
    : path_(std::move(path)),
      companions_(std::move(companions)),
      stream_(std::fopen(path_.c_str(), "rb"), [](std::FILE* open) { return std::fclose(open); }) {
  if (!stream_) {
    throw Error(fmt::format("{}: cannot open: {}", path_, std::generic_category().message(errno)));
  }
  read_into(head_, head_bytes);
  if (starts_as_gzip(head_)) {
    gzip_ = std::make_unique<GzipDecoder>(
        head_, [this](std::string& packed) { read_into(packed, part_bytes); });
    gzip_->unpack_into(head_, head_bytes);
  }
  // A program may put any amount of its own metadata before the keys that tell a JSON format.
  if (head_.size() == head_bytes && trimmed(without_byte_order_mark(head_)).starts_with('{')) {
    constexpr std::size_t json_head_bytes = std::size_t{1} << 20;
    if (gzip_) {
      gzip_->unpack_into(part_, json_head_bytes - head_bytes);
    } else {
      read_into(part_, json_head_bytes - head_bytes);
    }
    head_ += part_;
  }
}

void InputFile::read_into(std::string& buffer, std::size_t bytes) {
  buffer.resize(bytes);
  buffer.resize(std::fread(buffer.data(), 1, bytes, stream_.get()));
  bytes_read_ += buffer.size();
  if (std::ferror(stream_.get()) != 0) {
    throw Error(fmt::format("{}: cannot read: {}", path_, std::generic_category().message(errno)));
  }
}

std::string_view InputFile::read_some() {
  if (!std::exchange(has_given_head_, true)) {
    return head_;
  }
  if (gzip_) {
    gzip_->unpack_into(part_, part_bytes);
  } else {
    read_into(part_, part_bytes);
  }
  return part_;
}

std::string InputFile::read_rest() {
  std::string rest;
  for (std::string_view part = read_some(); !part.empty(); part = read_some()) {
    if (rest.size() + part.size() > max_whole_bytes) {
      throw Error(path_ + ": it is over the limit of 2 GiB for a file that is read into memory");
    }
    rest += part;
  }
  return rest;
}

std::FILE* InputFile::release_stream() {
  if (gzip_) {
    throw Error(path_ + ": this kind of trace cannot be read from a gzip file; unpack it first");
  }
  return stream_.release();
}

}  // namespace kernlap::imports
