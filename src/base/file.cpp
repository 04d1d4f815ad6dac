#include "base/file.hpp"

namespace kernlap::base {

std::string read_line(const std::string& path) {
  const std::string text = File(path, File::Mode::read).read_all();
  return text.substr(0, text.find('\n'));
}

}  // namespace kernlap::base
