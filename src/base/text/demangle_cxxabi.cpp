// Demangling with the C++ runtime's own function, for the systems that have no libiberty. They have
// no agents either, and so meet no kernel's symbol.
#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/text/names.hpp"
#include "base/text/type_names.hpp"

namespace kernlap::base {

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;
  }
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? without_type_name_words(name.get()) : symbol;
}

}  // namespace kernlap::base
