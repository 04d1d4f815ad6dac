// Gets the agent into a shared Kokkos that is older than 3.7, and into any whose variables a script
// has set anew. Only the program can tell, so the variables are set here, inside the program.
#include <cstdlib>
#include <fstream>
#include <string>

#include "backends/elf_image.hpp"
#include "backends/kokkos/agent/users_tool.hpp"
#include "backends/kokkos/names.hpp"
#include "base/process.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::kokkos_agent {
namespace {

bool command_line_names_a_tool() {
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    if (word.starts_with("--kokkos-tools-lib")) {
      return true;
    }
  }
  return false;
}

bool is_older_kokkos(const backends::ElfImage& image, std::size_t /*position*/) {
  return image.function(kokkos::function_of_every_kokkos) != nullptr &&
         image.mentions(kokkos::older_tools_variable) && !image.mentions(kokkos::tools_variable);
}

void prepare_for_kokkos() {
  // A later Kokkos prefers the command line, and an older one throws if the variable differs.
  if (command_line_names_a_tool()) {
    if (record::connect()) {
      record::warn("other_tool",
                   "The command line gives Kokkos another tool, so its labels are not recorded. "
                   "Name that tool in KOKKOS_TOOLS_LIBS instead, and both will work.");
    }
    return;
  }
  rejoin_tools();
  // A later Kokkos aborts if the two variables differ.
  if (std::getenv(kokkos::older_tools_variable) != nullptr ||
      backends::find_image(is_older_kokkos)) {
    base::set_variable(kokkos::older_tools_variable, base::variable(kokkos::tools_variable));
  }
}

}  // namespace
}  // namespace kernlap::kokkos_agent

/// See backends/attach.hpp.
extern "C" KERNLAP_EXPORT void kernlap_attach() {
  kernlap::capture::unnoticed(kernlap::kokkos_agent::prepare_for_kokkos);
}
