#include "base/terminal.hpp"

#include "base/process.hpp"

namespace kernlap::base {

bool takes_colour(std::FILE* stream) {
  return is_terminal(stream) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace kernlap::base
