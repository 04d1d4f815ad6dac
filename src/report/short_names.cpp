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

/// A long name as the start that is always shown, and the words that may tell it from others.
struct NameParts {
  std::string stem;
  std::vector<std::string> words;  ///< each once, in their order
  bool is_cpp = false;
  std::string hint;  ///< the words that have been chosen so far
};

/// Of a C++ name, the words are those of its template arguments and parameters, without namespaces.
/// Other names, such as those of generated matrix kernels, are split at their underscores too.
NameParts parts_of(const std::string& name) {
  NameParts parts{.stem = base::printable(base::bare_name(name))};
  parts.is_cpp = base::bare_name(name) != name;
  std::set<std::string> seen{parts.stem};
  std::string word;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    const char character = at < name.size() ? name[at] : ' ';
    if (std::isalnum(static_cast<unsigned char>(character)) != 0 ||
        (character == '_' && parts.is_cpp)) {
      word += character;
      continue;
    }
    const bool is_namespace = parts.is_cpp && character == ':';
    if (!word.empty() && !is_namespace && seen.insert(word).second) {
      parts.words.push_back(word);
    }
    word.clear();
  }
  return parts;
}

/// The word that the fewest names of a group have, or null if all have the same words. With
/// `wants_meaning`, a word that may name a functor goes before a type or a number.
const std::string* rarest_word(const NameParts& name,
                               const std::map<std::string, std::size_t>& owners,
                               std::size_t group_size, bool wants_meaning) {
  constexpr std::size_t meaningful_length = 9;
  const std::string* rarest = nullptr;
  std::pair<bool, std::size_t> best;
  for (const std::string& word : name.words) {
    // A generated name starts with what matters most, such as the size of a tile.
    const std::pair rank(wants_meaning && word.size() < meaningful_length,
                         name.is_cpp ? owners.at(word) : 0);
    if (owners.at(word) < group_size && (rarest == nullptr || rank < best)) {
      rarest = &word;
      best = rank;
    }
  }
  return rarest;
}

/// The hint is what tells the name from the others, so the stem gives way to it first.
std::string with_hint(const NameParts& name, std::size_t width) {
  const std::size_t frame_width = name.is_cpp ? 4 : 2;
  const std::size_t room = width - std::min(width, frame_width);
  const std::string hint =
      base::fit_to_width(name.hint, room - std::min(2 * room / 5, name.stem.size()));
  const std::size_t stem_width = room - std::min(room, base::display_width(hint));
  if (name.is_cpp) {
    return base::fit_to_width(name.stem, stem_width) + "<…" + hint + "…>";
  }
  // Half as much again is asked for, because only the head of the result is kept.
  const std::string stem = base::fit_to_width(name.stem, stem_width * 3 / 2);
  return base::fit_to_width(stem.substr(0, stem.find("…")) + "…" + hint + "…", width);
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

/// Each round gives the names that still look alike one more word.
void add_telling_words(Names& brief, std::size_t width) {
  constexpr int rounds = 3;
  std::map<std::string, NameParts> known_parts;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [clash, group] : clashes_in(brief)) {
      std::map<std::string, std::size_t> owners;
      for (const std::string& name : group) {
        if (!known_parts.contains(name)) {
          known_parts.emplace(name, parts_of(name));
        }
        std::ranges::for_each(known_parts[name].words, [&](const auto& word) { ++owners[word]; });
      }
      for (const std::string& name : group) {
        NameParts& parts = known_parts[name];
        const bool wants_meaning = parts.is_cpp && parts.hint.empty();
        if (const std::string* word = rarest_word(parts, owners, group.size(), wants_meaning)) {
          parts.hint.append(parts.hint.empty() ? "" : "…").append(*word);
          brief[name] = with_hint(parts, width);
        }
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
