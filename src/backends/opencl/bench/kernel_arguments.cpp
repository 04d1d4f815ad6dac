#include "backends/opencl/bench/kernel_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>
#include <map>
#include <optional>
#include <random>

#include "base/options/values.hpp"
#include "kernlap/error.hpp"

namespace kernlap::opencl {
namespace {

struct ScalarType {
  std::size_t bytes;
  bool is_real;
  bool (*store)(long double value, void* place);  ///< false if the type cannot hold it
};

template <class Number>
constexpr ScalarType scalar_type{sizeof(Number), std::is_floating_point_v<Number>,
                                 [](long double value, void* place) {
                                   if (!(value >= std::numeric_limits<Number>::lowest() &&
                                         value <= std::numeric_limits<Number>::max())) {
                                     return false;
                                   }
                                   const auto number = static_cast<Number>(value);
                                   std::memcpy(place, &number, sizeof number);
                                   return std::is_floating_point_v<Number> || number == value;
                                 }};

const std::map<std::string, ScalarType> scalar_types{
    {"char", scalar_type<cl_char>},   {"uchar", scalar_type<cl_uchar>},
    {"short", scalar_type<cl_short>}, {"ushort", scalar_type<cl_ushort>},
    {"int", scalar_type<cl_int>},     {"uint", scalar_type<cl_uint>},
    {"long", scalar_type<cl_long>},   {"ulong", scalar_type<cl_ulong>},
    {"float", scalar_type<cl_float>}, {"double", scalar_type<cl_double>}};

struct Parameter {
  std::string name;
  std::string type;  ///< "float4*"
  cl_uint space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  std::optional<std::string> given;
};

std::vector<Parameter> parameters_of(cl_kernel kernel) {
  const cl_icd_dispatch& api = loader();
  std::vector<Parameter> parameters(
      opencl_info<cl_uint>(api.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  for (cl_uint index = 0; index < parameters.size(); ++index) {
    const auto text = [&](cl_uint what) {
      return opencl_text(
          [&](auto... rest) { return api.clGetKernelArgInfo(kernel, index, what, rest...); });
    };
    Parameter& parameter =
        parameters[index] = {text(CL_KERNEL_ARG_NAME), text(CL_KERNEL_ARG_TYPE_NAME)};
    parameter.name = parameter.name.empty() ? fmt::format("arg{}", index) : parameter.name;
    api.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof parameter.space,
                           &parameter.space, nullptr);
  }
  return parameters;
}

/// A word is NAME=VALUE, or else the value of the next parameter that has none.
void assign(std::vector<Parameter>& parameters, const std::string& word) {
  const std::size_t equals = word.find('=');
  const auto parameter = std::ranges::find_if(parameters, [&](const Parameter& it) {
    return equals != std::string::npos ? it.name == word.substr(0, equals) : !it.given;
  });
  if (parameter == parameters.end()) {
    throw Error(equals != std::string::npos ? "the kernel has no argument " + word.substr(0, equals)
                                            : "there are too many arguments");
  }
  std::string value = word.substr(equals + 1);
  // "float:2" and "float*:1M" name the type, where the driver does not or a typedef hides it.
  if (const std::size_t colon = value.find(':');
      colon != std::string::npos &&
      scalar_types.contains(value.substr(0, value.find_first_of("123468*:")))) {
    const bool is_pointer = value[colon - 1] == '*' || parameter->type.ends_with('*');
    parameter->type = value.substr(0, value.find_first_of("*:")) + (is_pointer ? "*" : "");
    value.erase(0, colon + 1);
  }
  parameter->given = value;
}

std::vector<std::byte> buffer_content(const ScalarType& type, std::uint64_t count,
                                      const std::string& fill) {
  if (fill != "random" && fill != "zero" && fill != "one" && fill != "index") {
    throw Error("a buffer's fill is random, zero, one or index, not '" + fill + "'");
  }
  std::vector<std::byte> bytes(count * type.bytes);
  std::minstd_rand random(1);
  const char sort = fill[0];
  for (std::uint64_t at = 0; sort != 'z' && at < count; ++at) {
    const double noise = type.is_real ? static_cast<double>(random() % 65536) / 65536
                                      : static_cast<double>(random() % 100);
    type.store(sort == 'r' ? noise : static_cast<double>(sort == 'i' ? at : 1),
               &bytes[at * type.bytes]);
  }
  return bytes;
}

long double scalar_value(const Parameter& parameter, const ScalarType& type,
                         std::uint64_t global_items) {
  if (!parameter.given) {
    throw Error(fmt::format("give a value for {0}, as in --arg {0}=1", parameter.name));
  }
  const std::string& text = *parameter.given;
  double real = 0;
  const char* end = text.data() + text.size() - (text.ends_with('f') ? 1 : 0);
  if (type.is_real && !text.empty() && std::from_chars(text.data(), end, real).ptr == end) {
    return real;
  }
  return text == "global" ? static_cast<long double>(global_items)
                          : static_cast<long double>(base::parse_integer(parameter.name, text));
}

struct ArgumentSetter {
  cl_context context;
  cl_kernel kernel;
  std::uint64_t global_items;
  std::uint64_t local_items;
  KernelBuffers made;

  void set(cl_uint index, const Parameter& parameter) {
    const std::size_t digits =
        std::min(parameter.type.find_first_of("123468*"), parameter.type.size());
    const auto type = scalar_types.find(parameter.type.substr(0, digits));
    if (type == scalar_types.end()) {
      throw Error(fmt::format(
          "{0} is of a type that cannot be filled; name a plain one, as in --arg {0}=float:1",
          parameter.name));
    }
    const int written_lanes = std::max(1, std::atoi(parameter.type.c_str() + digits));
    const std::uint64_t lanes = written_lanes == 3 ? 4 : written_lanes;
    if (parameter.type.ends_with('*')) {
      set_pointer(index, parameter, type->second, lanes);
      return;
    }
    std::vector<std::byte> bytes(lanes * type->second.bytes);
    for (std::size_t at = 0; at < bytes.size(); at += type->second.bytes) {
      if (!type->second.store(scalar_value(parameter, type->second, global_items), &bytes[at])) {
        throw Error(fmt::format("{} cannot hold {}", parameter.name, *parameter.given));
      }
    }
    check_opencl(loader().clSetKernelArg(kernel, index, bytes.size(), bytes.data()),
                 ("setting " + parameter.name).c_str());
  }

  void set_pointer(cl_uint index, const Parameter& parameter, const ScalarType& type,
                   std::uint64_t lanes) {
    const cl_icd_dispatch& api = loader();
    const bool is_local = parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    const std::string given = parameter.given.value_or("global");
    const std::size_t colon = given.find(':');
    const std::string length = given.substr(0, colon);
    const std::uint64_t count =
        lanes * (length.empty() || length == "global" ? (is_local ? local_items : global_items)
                                                      : base::parse_size(parameter.name, length));
    if (count == 0 || count > std::uint64_t{1} << 36) {
      throw Error(fmt::format("give a length for {0}, as in --arg {0}=256", parameter.name));
    }
    cl_mem buffer = nullptr;
    if (!is_local) {
      // Integers may be indices, so they start as zeros.
      const char* usual_fill = type.is_real ? "random" : "zero";
      std::vector<std::byte> content = buffer_content(
          type, count, colon != std::string::npos ? given.substr(colon + 1) : usual_fill);
      made.push_back(
          opencl_make("allocating " + parameter.name, api.clCreateBuffer, api.clReleaseMemObject,
                      context, cl_mem_flags{CL_MEM_COPY_HOST_PTR}, content.size(), content.data()));
      buffer = made.back().get();
    }
    check_opencl(api.clSetKernelArg(kernel, index, is_local ? count * type.bytes : sizeof buffer,
                                    is_local ? nullptr : &buffer),
                 ("setting " + parameter.name).c_str());
  }
};

}  // namespace

KernelBuffers set_kernel_arguments(cl_context context, cl_kernel kernel,
                                   const std::vector<std::string>& words,
                                   std::uint64_t global_items, std::uint64_t local_items) {
  std::vector<Parameter> parameters = parameters_of(kernel);
  std::vector<std::string> signature;
  signature.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    signature.push_back(fmt::format("{}{} {}",
                                    parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "local " : "",
                                    parameter.type, parameter.name));
  }
  try {
    for (const std::string& word : words) {
      assign(parameters, word);
    }
    ArgumentSetter setter{context, kernel, global_items, local_items};
    for (cl_uint index = 0; index < parameters.size(); ++index) {
      setter.set(index, parameters[index]);
    }
    return setter.made;
  } catch (const Error& error) {
    throw Error(
        fmt::format("--arg: {}; the kernel takes ({})", error.what(), fmt::join(signature, ", ")));
  }
}

}  // namespace kernlap::opencl
