// Reads a tuning file into the same settings that the flags give.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "bench/tuning/settings.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

class TuningFileReader {
 public:
  explicit TuningFileReader(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] SpaceSettings read() const {
    const toml::table document = parse();
    SpaceSettings settings;
    for (const auto& [key, node] : in_written_order(document)) {
      if (key == "source") {
        settings.source = beside_the_file(text_of(key, *node));
      } else {
        read_setting(name_of(key, *node), *node, settings);
      }
    }
    if (settings.source.empty()) {
      throw Error(path_ + ": it names no kernel file; add a line such as source = \"gemm.cl\"");
    }
    return settings;
  }

 private:
  using Entries = std::vector<std::pair<std::string, const toml::node*>>;

  [[nodiscard]] toml::table parse() const {
    try {
      return toml::parse(read_whole_file(path_));
    } catch (const toml::parse_error& error) {
      throw Error(fmt::format(
          "{}:{}:{}: this is not TOML in UTF-8, where text and expressions stand in quotes: {}",
          path_, error.source().begin.line, error.source().begin.column, error.description()));
    }
  }

  /// The library sorts the keys, but an axis may depend on those above it.
  static Entries in_written_order(const toml::table& table) {
    Entries entries;
    for (const auto& [key, node] : table) {
      entries.emplace_back(key.str(), &node);
    }
    std::ranges::sort(entries, [](const auto& left, const auto& right) {
      return left.second->source().begin < right.second->source().begin;
    });
    return entries;
  }

  [[nodiscard]] std::string place_of(const toml::node& node) const {
    return fmt::format("{}:{}", path_, node.source().begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, const std::string& complaint) const {
    throw Error(place_of(node) + ": " + complaint);
  }

  [[nodiscard]] const SettingName& name_of(const std::string& key, const toml::node& node) const {
    std::string known = "source";
    for (const SettingName& name : setting_names()) {
      if (key == name.name) {
        return name;
      }
      known.append(", ").append(name.name);
    }
    refuse(node, fmt::format("there is no setting '{}'; there are {}", key, known));
  }

  [[nodiscard]] std::string beside_the_file(const std::string& path) const {
    return std::filesystem::path(path_).parent_path() / path;
  }

  [[nodiscard]] std::string text_of(const std::string& key, const toml::node& node) const {
    if (const auto* text = node.as_string()) {
      return text->get();
    }
    if (const auto* whole = node.as_integer()) {
      return std::to_string(whole->get());
    }
    if (const auto* real = node.as_floating_point()) {
      // A define of 2.0 must not become an integer.
      const std::string digits = fmt::to_string(real->get());
      return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
    }
    if (const auto* truth = node.as_boolean()) {
      return truth->get() ? "1" : "0";
    }
    refuse(node, key + " takes a number or a string here");
  }

  /// One value, or each of a list.
  [[nodiscard]] std::vector<Setting> items_of(const std::string& key,
                                              const toml::node& node) const {
    const toml::array* list = node.as_array();
    if (list == nullptr) {
      return {{text_of(key, node), place_of(node)}};
    }
    if (list->empty()) {
      refuse(node, key + " has an empty list");
    }
    std::vector<Setting> items;
    for (const toml::node& item : *list) {
      items.push_back({text_of(key, item), place_of(item)});
    }
    return items;
  }

  [[nodiscard]] Setting named_item(const SettingName& table, const std::string& key,
                                   const toml::node& node) const {
    const bool is_axis =
        table.list == &SpaceSettings::defines || table.list == &SpaceSettings::problems;
    // In TOML, a line that is added at the end of the file lands in the last table.
    for (const SettingName& name : setting_names()) {
      if (key == name.name && table.list != &SpaceSettings::arguments &&
          (is_axis || key != "local")) {
        refuse(node,
               fmt::format("'{}' is a setting, so it belongs above [{}] and every other table", key,
                           table.name));
      }
    }
    if (!is_axis) {
      const std::string value = text_of(key, node);
      return {key + '=' + (value.ends_with(".npy") ? beside_the_file(value) : value),
              place_of(node)};
    }
    std::vector<std::string> values;
    for (const Setting& item : items_of(key, node)) {
      values.push_back(item.text);
    }
    return {fmt::format("{}={}", key, fmt::join(values, ",")), place_of(node)};
  }

  /// Whoever writes [512, 512] means a square.
  void refuse_dimensions_as_list(const std::vector<Setting>& sizes, const toml::node& node) const {
    if (sizes.size() > 1 && sizes[0].text == sizes[1].text) {
      refuse(node, fmt::format("this size is listed twice; a list holds sizes to try, and two "
                               "dimensions are written as \"{0} x {0}\"",
                               sizes[0].text));
    }
  }

  void read_setting(const SettingName& name, const toml::node& node,
                    SpaceSettings& settings) const {
    if (name.single != nullptr) {
      settings.*name.single = Setting{text_of(name.name, node), place_of(node)};
    } else if (!name.has_named_items) {
      settings.*name.list = items_of(name.name, node);
      if (name.list != &SpaceSettings::restrictions) {
        refuse_dimensions_as_list(settings.*name.list, node);
      }
    } else if (const toml::table* table = node.as_table()) {
      for (const auto& [key, item] : in_written_order(*table)) {
        (settings.*name.list).push_back(named_item(name, key, *item));
      }
    } else {
      refuse(node, fmt::format("{0} is a table: write [{0}], and NAME = VALUE on the lines below",
                               name.name));
    }
  }

  std::string path_;
};

}  // namespace

SpaceSettings read_tuning_file(const std::string& path) {
  return TuningFileReader(path).read();
}

}  // namespace kernlap::bench::tuning
