#include "base/library.hpp"

namespace kernlap::base {

Library Library::providing(const char* symbol, const std::vector<std::string>& names) {
  Library library = program();
  if (library.symbol(symbol) != nullptr) {
    return library;
  }
  for (const auto open : {loaded, load}) {
    for (const std::string& name : names) {
      if (library = open(name); library) {
        return library;
      }
    }
  }
  return library;
}

}  // namespace kernlap::base
