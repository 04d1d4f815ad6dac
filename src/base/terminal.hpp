// What a stream's terminal can show, and how large it is.
#pragma once

#include <cstddef>
#include <cstdio>

namespace kernlap::base {

/// Makes the standard streams pass bytes as they are, and a terminal show UTF-8 and colours.
void prepare_streams();

bool is_terminal(std::FILE* stream);
/// False for a background job of a shell, whose terminal belongs to another program.
bool is_in_foreground(std::FILE* stream);
/// Whether colour is welcome: a terminal that is not dumb, and no NO_COLOR.
bool takes_colour(std::FILE* stream);

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};
/// The defaults where `stream` is no terminal.
TerminalSize terminal_size(std::FILE* stream);

}  // namespace kernlap::base
