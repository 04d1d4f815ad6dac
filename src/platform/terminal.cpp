#include "platform/terminal.hpp"

#include "platform/process.hpp"

namespace kernlap::platform {

bool takes_colour(std::FILE* stream) {
  return is_terminal(stream) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace kernlap::platform
