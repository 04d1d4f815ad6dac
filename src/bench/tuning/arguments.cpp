#include "bench/tuning/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "kernlap/error.hpp"

namespace kernlap::bench::tuning {
namespace {

using backends::KernelParameter;

class ArgumentBinder {
 public:
  ArgumentBinder(const Plan& plan, const Point& point, const WorkSize& local_size)
      : plan_(plan),
        global_items_(backends::items_in(plan.space.global_size(point))),
        local_items_(backends::items_in(local_size)),
        lookup_(plan.space.lookup(point, local_size)) {}

  [[nodiscard]] BoundArgument bind(const KernelParameter& parameter, std::size_t index,
                                   const ArgumentSetting& setting) const {
    VectorType type = vector_type_named(setting.type.empty() ? parameter.type : setting.type);
    if (type.element == nullptr && setting.content) {
      type = {setting.content->type, 1};
    }
    if (type.element == nullptr) {
      throw Error(fmt::format(
          "{0} is of a type that cannot be filled; name a plain one, as in --arg {0}=float:1",
          parameter.name));
    }
    const bool is_unknown = parameter.type.empty();
    if (!(parameter.is_pointer || setting.names_pointer || (is_unknown && setting.content))) {
      return {.scalar = scalar(parameter.name, type, setting)};
    }
    if (parameter.is_local) {
      return {.local_bytes = elements(parameter, type, setting) * type.element->bytes};
    }
    // Whoever made a reference file for a histogram or the like has counted from zero.
    const Fill integer_fill = plan_.expected.contains(parameter.name) ? Fill::zero : Fill::small;
    const Fill usual_fill = type.element->is_real() ? Fill::random : integer_fill;
    return {.buffer = BufferRecipe{.type = type.element,
                                   .elements = elements(parameter, type, setting),
                                   .fill = setting.fill.value_or(usual_fill),
                                   .content = setting.content.get(),
                                   .seed = index + 1}};
  }

 private:
  /// Without a setting, a scalar takes the value of the parameter of the space that has its name.
  [[nodiscard]] long double scalar_value(const std::string& name,
                                         const ArgumentSetting& setting) const {
    if (setting.content || setting.fill) {
      throw Error(name + " is no buffer, and takes a number");
    }
    if (setting.value) {
      return setting.value->number(lookup_);
    }
    if (!plan_.space.names().contains(name)) {
      throw Error(fmt::format("give a value for {0}, as in --arg {0}=1", name));
    }
    return Expression(Excerpt({name, "--arg"}), plan_.space.names()).number(lookup_);
  }

  [[nodiscard]] std::vector<std::byte> scalar(const std::string& name, const VectorType& type,
                                              const ArgumentSetting& setting) const {
    const long double value = scalar_value(name, setting);
    std::vector<std::byte> bytes(type.lanes * type.element->bytes);
    for (std::size_t at = 0; at < bytes.size(); at += type.element->bytes) {
      if (!type.element->store(value, &bytes[at])) {
        throw Error(fmt::format("{} cannot hold {}", name, number_text(value)));
      }
    }
    return bytes;
  }

  [[nodiscard]] std::uint64_t elements(const KernelParameter& parameter, const VectorType& type,
                                       const ArgumentSetting& setting) const {
    constexpr std::uint64_t longest = std::uint64_t{1} << 40;
    if (setting.content) {
      return setting.content->size();
    }
    if (setting.value && !(parameter.is_local && setting.value->excerpt().text() == "global")) {
      return type.lanes * setting.value->count(lookup_, 1, longest);
    }
    if (const auto file = plan_.expected.find(parameter.name); file != plan_.expected.end()) {
      return file->second.content.size();
    }
    const std::uint64_t items = parameter.is_local ? local_items_ : global_items_;
    if (items == 0 || items > longest) {
      throw Error(fmt::format("give a length for {0}, as in --arg {0}=256", parameter.name));
    }
    return type.lanes * items;
  }

  const Plan& plan_;
  std::uint64_t global_items_;
  std::uint64_t local_items_;
  Lookup lookup_;
};

/// The setting of each parameter; null where it has none.
std::vector<const ArgumentSetting*> assign_settings(
    const std::vector<ArgumentSetting>& settings, const std::vector<KernelParameter>& parameters) {
  std::vector<const ArgumentSetting*> assigned(parameters.size());
  for (const ArgumentSetting& setting : settings) {
    const std::size_t index =
        setting.name.empty() ? std::ranges::find(assigned, nullptr) - assigned.begin()
                             : std::ranges::find(parameters, setting.name, &KernelParameter::name) -
                                   parameters.begin();
    if (index == parameters.size()) {
      throw Error(setting.name.empty() ? "there are too many arguments"
                                       : "the kernel has no argument " + setting.name);
    }
    assigned[index] = &setting;
  }
  return assigned;
}

/// A file that no buffer is held against would let every variant pass.
void require_expected_buffers(const Plan& plan, const std::vector<KernelParameter>& parameters,
                              const std::vector<BoundArgument>& bound) {
  for (const auto& [name, output] : plan.expected) {
    const std::size_t index =
        std::ranges::find(parameters, name, &KernelParameter::name) - parameters.begin();
    if (index == parameters.size() || !bound[index].buffer || parameters[index].is_read_only) {
      throw Error(fmt::format("{} is the reference for {}, but the kernel writes no such buffer",
                              output.path, name));
    }
    if (bound[index].buffer->elements < output.content.size()) {
      throw Error(fmt::format("{} has {} elements, but its reference {} has {}", name,
                              bound[index].buffer->elements, output.path, output.content.size()));
    }
  }
}

std::string signature_of(const std::vector<KernelParameter>& parameters) {
  std::string text;
  for (const KernelParameter& parameter : parameters) {
    text += fmt::format("{}{}{}{} {}", text.empty() ? "" : ", ", parameter.is_local ? "local " : "",
                        parameter.type, parameter.is_pointer ? "*" : "", parameter.name);
  }
  return text;
}

}  // namespace

std::vector<std::byte> BufferRecipe::make() const {
  if (content != nullptr && content->type == type) {
    return content->bytes;
  }
  std::vector<std::byte> made(bytes());
  if (content == nullptr && fill == Fill::zero) {
    return made;
  }
  // Each buffer has numbers of its own, so that a variant which mixes two up is caught.
  std::mt19937 random(static_cast<std::uint32_t>(seed));
  for (std::uint64_t index = 0; index < elements; ++index) {
    std::byte* place = &made[index * type->bytes];
    if (content != nullptr) {
      if (!type->store(content->at(index), place)) {
        throw Error(fmt::format("--arg: a buffer of {} cannot hold {}, element {} of its .npy file",
                                type->name, number_text(content->at(index)), index));
      }
    } else if (fill == Fill::small) {
      type->store(static_cast<long double>(random() % 4), place);
    } else if (fill != Fill::random) {
      type->store(fill == Fill::index ? static_cast<long double>(index) : 1, place);
    } else if (type->is_real()) {
      type->store(static_cast<long double>(random() % 65536) / 65536, place);
    } else {
      type->store(static_cast<long double>(random() % 100), place);
    }
  }
  return made;
}

std::vector<BoundArgument> bind_arguments(const Plan& plan, const Point& point,
                                          const std::vector<KernelParameter>& parameters,
                                          const WorkSize& local_size) {
  try {
    const std::vector<const ArgumentSetting*> settings =
        assign_settings(plan.arguments, parameters);
    const ArgumentBinder binder(plan, point, local_size);
    const ArgumentSetting none;
    std::vector<BoundArgument> bound;
    bound.reserve(parameters.size());
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      bound.push_back(binder.bind(parameters[index], index,
                                  settings[index] != nullptr ? *settings[index] : none));
    }
    require_expected_buffers(plan, parameters, bound);
    return bound;
  } catch (const Error& error) {
    // An error of an expression has several lines, and points at its place already.
    if (std::string_view(error.what()).find('\n') != std::string::npos) {
      throw;
    }
    throw Error(
        fmt::format("--arg: {}; the kernel takes ({})", error.what(), signature_of(parameters)));
  }
}

}  // namespace kernlap::bench::tuning
