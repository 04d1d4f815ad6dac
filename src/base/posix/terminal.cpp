#include "base/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace kernlap::base {

void prepare_streams() {}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

bool is_in_foreground(std::FILE* stream) {
  const pid_t foreground = tcgetpgrp(fileno(stream));
  return foreground <= 0 || foreground == getpgrp();
}

TerminalSize terminal_size(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) {
    return {};
  }
  return {size.ws_col, size.ws_row};
}

}  // namespace kernlap::base
