#include "klap/omissions.hpp"

#include <fmt/core.h>

namespace kernlap::klap {

void Omissions::note(std::string_view what, std::uint64_t number, std::string_view owner) {
  constexpr std::size_t most_listed = 8;
  if (things_.size() < most_listed) {
    things_.emplace(what, owner, number);
  } else if (!things_.contains({what, owner, number})) {
    has_more_ = true;
  }
}

std::string Omissions::describe() const {
  std::string text;
  for (const auto& [what, owner, number] : things_) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", what, number);
    if (!owner.empty()) {
      text += fmt::format(" of {}", owner);
    }
  }
  return has_more_ ? text + ", and more" : text;
}

}  // namespace kernlap::klap
