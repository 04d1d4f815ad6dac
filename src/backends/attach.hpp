// Loads an agent at the moment when the process gets a certain library. This is for an API that
// reads no variable, but has a function through which a tool registers itself. Only on Linux.
//
// The preload notices each library between its relocation and its constructors, and so before the
// program can call it. It then calls the agent's function `kernlap_attach`, which looks for the
// library by itself. That may happen many times, and the agent must not yet call anything that
// needs the library's constructors.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlap::backends {

struct AttachTrigger {
  enum class When : char {
    defined = '+',  ///< the program or a library exports the function
    used = '-',     ///< the program or a library imports it
    /// The symbol is a variable that the program's own file names. Something has set it since
    /// `kernlap run` did, so that it lists no agent.
    overridden = '?',
  };
  When when;
  const char* symbol;
};

/// Tells the preload the triggers. Its entries stand between colons, as in "+symbol=/agent.so".
inline constexpr const char* attach_variable = "KERNLAP_ATTACH";
/// The preload leaves this file in the session's folder if it could not load an agent. It holds
/// why.
inline constexpr const char* attach_failure_file = "/attach_failure";

/// The images of a process are its program and its libraries.
struct ImageCounts {
  std::uint64_t loads = 0;  ///< over the life of the process
  std::uint64_t unloads = 0;
  std::size_t present = 0;
};
ImageCounts count_images();

/// It looks only at the images from this position on, in the order of loading.
bool trigger_holds(const AttachTrigger& trigger, std::size_t first_image);

/// Loads the agent and calls its `kernlap_attach`. If the file cannot be loaded, it returns
/// false, and the caller must take the reason from dlerror().
bool attach_agent(const char* path);

/// For the preload: follows the triggers of `attach_variable` for the images that are new.
void attach_listed_agents();

}  // namespace kernlap::backends
