#include "import/read_ahead.hpp"

#include <utility>

namespace kernlap::imports {

ReadAhead::ReadAhead(InputFile& file, OnBytesRead on_bytes_read)
    : on_bytes_read_(std::move(on_bytes_read)),
      parts_([&file](Part& part, base::Handoff<Part>& /*handoff*/) {
        part.text = file.read_some();
        part.bytes_read = file.bytes_read();
        return !part.text.empty();
      }) {}

bool ReadAhead::append_to(std::string& text) {
  const Part* part = parts_.next();
  if (part == nullptr) {
    return false;
  }
  text += part->text;
  if (on_bytes_read_) {
    on_bytes_read_(part->bytes_read);
  }
  return true;
}

}  // namespace kernlap::imports
