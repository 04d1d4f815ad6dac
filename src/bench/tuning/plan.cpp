#include "bench/tuning/plan.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "base/options/values.hpp"
#include "base/text/escaping.hpp"
#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

std::string read_source(const std::string& path) {
  const std::string text = read_whole_file(path);
  if (text.empty()) {
    throw Error(path + ": cannot read: it is empty");
  }
  if (text.find('\0') != std::string::npos) {
    throw Error(path + ": this is no UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// An argument that is a plain number, as in --arg n=1000, is a name for expressions too.
std::map<std::string, long double> constant_arguments(const std::vector<Setting>& arguments) {
  std::map<std::string, long double> constants;
  for (const Setting& argument : arguments) {
    const std::size_t equals = argument.text.find('=');
    const std::string name = Excerpt(argument).part(0, equals).text();
    if (equals == std::string::npos || name == "global" || name == "local") {
      continue;
    }
    try {
      constants[name] = Expression(Excerpt(argument).part(equals + 1), {}).number({});
    } catch (const Error&) {
      continue;  // it is something else, which parse_argument() takes or refuses
    }
  }
  return constants;
}

Array read_array(const Excerpt& path) {
  try {
    return read_npy(path.text());
  } catch (const Error& error) {
    throw Error(path.setting->place + ": " + error.what());
  }
}

Fill parse_fill(const Excerpt& word) {
  static const std::map<std::string, Fill> fills{
      {"random", Fill::random}, {"zero", Fill::zero}, {"one", Fill::one}, {"index", Fill::index}};
  const auto found = fills.find(word.text());
  if (found == fills.end()) {
    word.refuse("a buffer's fill is random, zero, one or index, not '" + word.text() + "'");
  }
  return found->second;
}

ArgumentSetting parse_argument(const Setting& setting, const Names& known) {
  ArgumentSetting argument{.place = setting.place};
  Excerpt rest = Excerpt(setting).part(0);
  if (const std::size_t equals = rest.text().find('='); equals != std::string::npos) {
    argument.name = rest.part(0, equals).text();
    if (!is_identifier(argument.name)) {
      rest.refuse("this should be NAME=VALUE, with the name of one of the kernel's parameters");
    }
    rest = rest.part(equals + 1);
  }
  if (rest.text().ends_with(".npy")) {
    argument.content = std::make_shared<Array>(read_array(rest));
    return argument;
  }
  // "float:2" and "float*:1M" name the type, where the driver does not or a typedef hides it.
  if (const std::size_t colon = rest.text().find(':'); colon != std::string::npos) {
    const std::string word = rest.part(0, colon).text();
    const std::string type = word.substr(0, word.size() - (word.ends_with('*') ? 1 : 0));
    if (vector_type_named(type).element != nullptr) {
      argument.type = type;
      argument.names_pointer = word.ends_with('*');
      rest = rest.part(colon + 1);
    }
  }
  if (const std::size_t colon = rest.text().find(':'); colon != std::string::npos) {
    argument.fill = parse_fill(rest.part(colon + 1));
    rest = rest.part(0, colon);
  }
  if (!rest.text().empty()) {
    argument.value = Expression(rest, known);
  }
  return argument;
}

/// Adds the headers that `text` includes by a path from `folder` or `root`, and theirs in turn.
void find_headers(const std::string& text, const std::filesystem::path& folder,
                  const std::filesystem::path& root, std::map<std::string, std::string>& headers) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t opening = line.find_first_of("\"<", line.find("include"));
    if (opening == std::string::npos) {
      continue;
    }
    const std::string name =
        line.substr(opening + 1, line.find_first_of("\">", opening + 1) - opening - 1);
    for (const std::filesystem::path& start : {folder, root}) {
      std::error_code error;
      const std::filesystem::path path = std::filesystem::canonical(start / name, error);
      if (std::filesystem::is_regular_file(path, error) && !headers.contains(path)) {
        const std::string& header = headers[path] = read_whole_file(path);
        find_headers(header, path.parent_path(), root, headers);
      }
    }
  }
}

}  // namespace

VectorType vector_type_named(std::string_view name) {
  // A vector of three takes the room of four.
  static const std::map<std::string_view, std::size_t> lanes{{"", 1},  {"2", 2}, {"3", 4},
                                                             {"4", 4}, {"8", 8}, {"16", 16}};
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const auto found = lanes.find(name.substr(digits));
  if (found == lanes.end()) {
    return {};
  }
  return {element_type_named(name.substr(0, digits)), found->second};
}

Plan::Plan(const SpaceSettings& given)
    : settings(given),
      space(given, constant_arguments(given.arguments)),
      source_text_(read_source(given.source)),
      source_folder_(std::filesystem::absolute(given.source).parent_path()) {
  for (const Setting& setting : settings.arguments) {
    arguments.push_back(parse_argument(setting, space.names()));
  }
  for (const Setting& setting : settings.references) {
    const Excerpt whole(setting);
    // A path may hold a comma.
    for (const Excerpt& item :
         setting.text.ends_with(".npy") ? std::vector{whole} : whole.items()) {
      add_reference(item);
    }
  }
  const auto parse = [&](const std::optional<Setting>& setting) {
    return setting ? std::optional(Expression(Excerpt(*setting), space.names())) : std::nullopt;
  };
  shared_ = parse(settings.shared);
  bytes_ = parse(settings.bytes);
  flops_ = parse(settings.flops);
  if (settings.tolerance) {
    tolerance = base::parse_share(settings.tolerance->place, settings.tolerance->text);
  }
  if (settings.absolute_tolerance) {
    const Excerpt excerpt(*settings.absolute_tolerance);
    absolute_tolerance = static_cast<double>(Expression(excerpt, {}).number({}));
    if (absolute_tolerance < 0) {
      excerpt.refuse("a tolerance cannot be negative");
    }
  }
}

void Plan::add_reference(const Excerpt& item) {
  const std::size_t equals = item.text().find('=');
  if (equals == std::string::npos) {
    item.refuse("this should be DEFINE=VALUE for a variant, or BUFFER=FILE.npy for a file");
  }
  const Excerpt value = item.part(equals + 1);
  if (value.text().ends_with(".npy")) {
    expected[item.part(0, equals).text()] = {value.text(), read_array(value)};
  } else {
    reference_values_.push_back(item);
  }
}

backends::BuildRequest Plan::build_request(const Point& point) const {
  // Unlike an option of the compiler, a line of source can hold any value, such as "unsigned int".
  std::string text;
  for (const auto& [name, value] : space.defines(point)) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  text += fmt::format("#line 1 {}\n", base::json_string(settings.source));
  return {.path = settings.source,
          .folder = source_folder_,
          .text = text + source_text_,
          .kernel = settings.kernel ? settings.kernel->text : "",
          .options = settings.build_options ? settings.build_options->text : ""};
}

Amounts Plan::amounts(const Point& point, const WorkSize& local_size) const {
  const Lookup lookup = space.lookup(point, local_size);
  const auto amount = [&](const std::optional<Expression>& expression) -> std::optional<double> {
    if (!expression) {
      return std::nullopt;
    }
    const long double value = expression->number(lookup);
    if (value < 0) {
      expression->excerpt().refuse("an amount cannot be negative");
    }
    return static_cast<double>(value);
  };
  return {.bytes = amount(bytes_),
          .flops = amount(flops_),
          .shared_bytes = shared_ ? shared_->count(lookup, 0, std::uint64_t{1} << 40) : 0};
}

void Plan::check(const Point& point) const {
  static_cast<void>(space.global_size(point));
  // Where the kernel chooses the local size, only a build tells it, so a common one stands in.
  const WorkSize given = space.local_size(point);
  const WorkSize local_size = given.empty() ? WorkSize{256} : given;
  static_cast<void>(amounts(point, local_size));
  for (const ArgumentSetting& argument : arguments) {
    if (argument.value) {
      static_cast<void>(argument.value->number(space.lookup(point, local_size)));
    }
  }
}

std::vector<Point> Plan::references(const Point& problem) const {
  if (reference_values_.empty()) {
    return {};
  }
  return space.find(problem, reference_values_);
}

std::size_t Plan::fingerprint() const {
  std::string all = source_text_;
  for (const SettingName& name : setting_names()) {
    all += fmt::format("\n{}:", name.name);
    if (name.single != nullptr) {
      all += (settings.*name.single).value_or(Setting()).text;
      continue;
    }
    for (const Setting& item : settings.*name.list) {
      all += item.text + '\n';
    }
  }
  std::map<std::string, std::string> headers;
  find_headers(source_text_, source_folder_, source_folder_, headers);
  for (const auto& [path, header] : headers) {
    all += header;
  }
  const auto add_array = [&](const Array& array) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.bytes.data()),
                                 array.bytes.size());
    all += fmt::format("\n{} {}", array.type->name, std::hash<std::string_view>()(bytes));
  };
  for (const ArgumentSetting& argument : arguments) {
    if (argument.content) {
      add_array(*argument.content);
    }
  }
  for (const auto& [name, output] : expected) {
    add_array(output.content);
  }
  return std::hash<std::string>()(all);
}

}  // namespace kernlap::bench::tuning
