#include "report/short_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <unordered_map>

#include "base/text/escaping.hpp"
#include "base/text/names.hpp"

namespace kernlap::report {
namespace {

using Names = std::map<std::string, std::string>;  // full to short

std::map<std::string, std::vector<std::string>> clashes_in(const Names& names) {
  std::unordered_map<std::string_view, std::size_t> owners(names.size());
  for (const auto& [full, brief] : names) {
    ++owners[brief];
  }
  std::map<std::string, std::vector<std::string>> groups;
  for (const auto& [full, brief] : names) {
    if (owners[brief] > 1) {
      groups[brief].push_back(full);
    }
  }
  return groups;
}

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  for (const char character : name) {
    if (std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_') {
      words.back() += character;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

/// For each name, its first words that not all of the others have.
std::vector<std::string> telling_words(const std::vector<std::string>& group) {
  std::map<std::string, std::size_t> owners;
  for (const std::string& name : group) {
    const std::vector<std::string> words = words_of(name);
    for (const std::string& word : std::set(words.begin(), words.end())) {
      ++owners[word];
    }
  }
  std::vector<std::string> hints;
  for (const std::string& name : group) {
    std::vector<std::string> picked;
    std::string hint;
    for (const std::string& word : words_of(name)) {
      if (picked.size() < 3 && !word.empty() && owners[word] < group.size() &&
          std::ranges::count(picked, word) == 0) {
        hint.append(picked.empty() ? "" : "…").append(word);
        picked.push_back(word);
      }
    }
    hints.push_back(hint);
  }
  return hints;
}

void add_template_arguments(Names& brief, std::size_t width) {
  const auto fits = [&](const std::string& text) { return base::display_width(text) <= width; };
  for (const std::size_t depth : {1, 2, 3, 1000, 0}) {
    for (const auto& [clash, group] : clashes_in(brief)) {
      std::vector<std::string> longer;
      for (const std::string& name : group) {
        longer.push_back(base::printable(depth != 0 ? base::simplify_name(name, depth) : name));
      }
      const bool helps =
          std::set(longer.begin(), longer.end()).size() > 1 && std::ranges::all_of(longer, fits);
      for (std::size_t at = 0; helps && at < group.size(); ++at) {
        brief[group[at]] = longer[at];
      }
    }
  }
}

void add_telling_words(Names& brief, std::size_t width) {
  for (const auto& [clash, group] : clashes_in(brief)) {
    const std::vector<std::string> hints = telling_words(group);
    for (std::size_t at = 0; at < group.size(); ++at) {
      const std::string bare = base::printable(base::bare_name(group[at]));
      if (!hints[at].empty() && bare != base::printable(group[at])) {
        brief[group[at]] = base::fit_to_width(
            base::fit_to_width(bare, width / 2) + "<…" + hints[at] + "…>", width);
      }
    }
  }
}

void add_numbers(Names& brief, std::size_t width) {
  std::set<std::string> taken;
  for (const auto& [full, text] : brief) {
    taken.insert(text);
  }
  for (const auto& [clash, group] : clashes_in(brief)) {
    std::size_t number = 0;
    for (const std::string& name : group) {
      do {
        const std::string tag = " #" + std::to_string(++number);
        brief[name] = base::fit_to_width(clash, width - std::min(width, tag.size())) + tag;
      } while (!taken.insert(brief[name]).second);
    }
  }
}

}  // namespace

std::vector<std::string> shorten_names(const std::vector<std::string>& names, std::size_t width) {
  Names brief;
  for (const std::string& name : names) {
    brief[name] = base::fit_to_width(base::printable(base::simplify_name(name, 0)), width);
  }
  for (const auto tell_apart : {add_template_arguments, add_telling_words, add_numbers}) {
    if (clashes_in(brief).empty()) {
      break;
    }
    tell_apart(brief, width);
  }
  std::vector<std::string> result;
  result.reserve(names.size());
  for (const std::string& name : names) {
    result.push_back(brief[name]);
  }
  return result;
}

}  // namespace kernlap::report
