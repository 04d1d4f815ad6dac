// Finds the functions of a vendor's library, which kernlap loads at run time and never links.
#pragma once

#include <string>

#include "base/library.hpp"
#include "kernlap/error.hpp"

namespace kernlap::backends {

/// Gives `find(name, entry)`, which points `entry` at a function of `library` or throws Error.
/// `what` names the library in the message.
inline auto finder(const base::Library& library, const std::string& what) {
  if (!library) {
    throw Error("no " + what + " is installed (" + library.error() + ')');
  }
  return [library, what](const char* name, auto& entry) {
    if (!library.find(name, entry)) {
      throw Error("the " + what + " lacks " + name + "; upgrade it");
    }
  };
}

}  // namespace kernlap::backends
