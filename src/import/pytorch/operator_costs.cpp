#include "import/pytorch/operator_costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "model/attribute_keys.hpp"

namespace kernlap::imports::pytorch {
namespace {

// Sizes are doubles, so that no file can make a product overflow. They are exact up to 2^53.
using Shape = std::vector<double>;

struct Argument {
  Shape shape;  ///< empty for anything but a tensor
  std::string_view type;
  std::string_view value;
};

double element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

/// Not a number for an unknown type, which makes every sum with it unknown too.
double element_bytes(std::string_view type) {
  constexpr auto sizes = std::to_array<std::pair<std::string_view, double>>({{"float", 4},
                                                                             {"double", 8},
                                                                             {"c10::Half", 2},
                                                                             {"c10::BFloat16", 2},
                                                                             {"int", 4},
                                                                             {"long", 8},
                                                                             {"long int", 8},
                                                                             {"signed char", 1},
                                                                             {"unsigned char", 1},
                                                                             {"bool", 1}});
  const auto* found = std::ranges::find(sizes, type, &decltype(sizes)::value_type::first);
  if (found != sizes.end()) {
    return found->second;
  }
  return type.starts_with("c10::Float8") ? 1 : std::nan("");
}

class Arguments {
 public:
  explicit Arguments(const RecordedArguments& recorded) {
    constexpr std::size_t most_arguments = 32;
    for (const json::Value sizes : recorded.shapes) {
      Argument argument{.type = recorded.types.element(all_.size()).text(),
                        .value = recorded.values.element(all_.size()).text()};
      for (const json::Value size : sizes) {
        argument.shape.push_back(static_cast<double>(size.integer_or(0)));
      }
      all_.push_back(std::move(argument));
      if (all_.size() == most_arguments) {
        break;
      }
    }
  }

  const Argument& operator[](std::size_t index) const {
    return index < all_.size() ? all_[index] : none_;
  }
  [[nodiscard]] double bytes_of(std::size_t index) const {
    return element_count((*this)[index].shape) * element_bytes((*this)[index].type);
  }
  [[nodiscard]] double input_bytes() const {
    double bytes = 0;
    for (std::size_t index = 0; index < all_.size(); ++index) {
      bytes += all_[index].shape.empty() ? 0 : bytes_of(index);
    }
    return bytes;
  }
  /// Such as "[128, 64] float, [64, 32] float".
  [[nodiscard]] std::string tensors_as_text() const {
    std::string text;
    for (const Argument& argument : all_) {
      if (!argument.shape.empty()) {
        const std::string_view type =
            argument.type.substr(argument.type.starts_with("c10::") ? 5 : 0);
        text += fmt::format("{}[{:.0f}]{}{}", text.empty() ? "" : ", ",
                            fmt::join(argument.shape, ", "), type.empty() ? "" : " ", type);
      }
    }
    return text;
  }
  /// All that the cost may depend on, beside the tensors.
  [[nodiscard]] std::string values_as_text() const {
    std::string text;
    for (const Argument& argument : all_) {
      text.append(argument.value).push_back(';');
    }
    return text;
  }

 private:
  std::vector<Argument> all_;
  Argument none_;
};

/// Either figure is not a number where the file does not tell enough.
struct Cost {
  double flops = std::nan("");
  double output_bytes = std::nan("");
};

/// The factors are the arguments `Left` and `Left + 1`. The bias or the scaling is not counted.
template <std::size_t Left>
Cost matrix_product(const Arguments& arguments) {
  const Shape& left = arguments[Left].shape;
  const Shape& right = arguments[Left + 1].shape;
  if (left.size() < 2 || right.empty() || left.back() == 0) {
    return {};
  }
  const double columns = right.size() == 1 ? 1 : right.back();
  const double flops = 2 * element_count(left) * columns;
  // A product of one-byte numbers has a wider result, whose type is not recorded.
  const double size = element_bytes(arguments[Left].type);
  return {flops, size > 1 ? element_count(left) / left.back() * columns * size : std::nan("")};
}

/// One entry of a recorded list such as "[2, 2]". A list of one stands for all axes.
double entry_of(std::string_view list, std::size_t axis) {
  for (; axis != 0 && has_part(list, ","); --axis) {
    list = part_after(list, ",");
  }
  const std::optional<std::int64_t> entry = first_integer_in(list);
  return entry ? static_cast<double>(*entry) : std::nan("");
}

/// Each element on the narrow side of a convolution meets one filter.
double convolution_flops(double narrow_elements, const Shape& weight) {
  return weight.size() < 3 ? std::nan("") : 2 * narrow_elements * element_count(weight) / weight[0];
}

template <std::size_t Padding, std::size_t Stride, std::size_t Dilation>
Cost convolution(const Arguments& arguments) {
  const Shape& input = arguments[0].shape;
  const Shape& weight = arguments[1].shape;
  if (input.size() < 3 || input.size() != weight.size()) {
    return {};
  }
  double outputs = input[0] * weight[0];
  for (std::size_t axis = 0; axis + 2 < input.size(); ++axis) {
    const double padded = input[axis + 2] + (2 * entry_of(arguments[Padding].value, axis));
    const double reach = (entry_of(arguments[Dilation].value, axis) * (weight[axis + 2] - 1)) + 1;
    outputs *= std::floor((padded - reach) / entry_of(arguments[Stride].value, axis)) + 1;
  }
  return {convolution_flops(outputs, weight), outputs * element_bytes(arguments[0].type)};
}

Cost transposed_convolution(const Arguments& arguments) {
  return {.flops = convolution_flops(element_count(arguments[0].shape), arguments[1].shape)};
}

/// Its arguments begin with the output's gradient, the input and the weight.
Cost convolution_backward(const Arguments& arguments) {
  const std::string_view wanted = arguments[10].value;  // such as "[True, True, False]"
  if (wanted.empty()) {
    return {};
  }
  const bool is_transposed = arguments[7].value == "True";
  const double for_input = has_part(part_before(wanted, ","), "True") ? 1 : 0;
  const double for_weight = has_part(part_before(part_after(wanted, ","), ","), "True") ? 1 : 0;
  const double narrow_elements = element_count(arguments[is_transposed ? 1 : 0].shape);
  return {(for_input + for_weight) * convolution_flops(narrow_elements, arguments[2].shape),
          (for_input * arguments.bytes_of(1)) + (for_weight * arguments.bytes_of(2))};
}

/// Up to PyTorch 1.10, the gradient of the input had an operator of its own.
Cost convolution_backward_input(const Arguments& arguments) {
  return {.flops = convolution_flops(element_count(arguments[1].shape), arguments[2].shape)};
}

/// The query, the key and the value are the arguments from `Query` on, and have their sequence on
/// the axis `Sequence`. In a backward pass, the output's gradient comes before them.
template <std::size_t Query, std::size_t Sequence, std::size_t Causal>
Cost attention(const Arguments& arguments) {
  const Shape& query = arguments[Query].shape;
  const Shape& key = arguments[Query + 1].shape;
  const Shape& value = arguments[Query + 2].shape;
  const std::string_view causal = arguments[Causal].value;
  const bool is_causal = causal == "True" || causal == "1" || causal == "2";
  if (query.size() != 4 || key.size() != 4 || value.size() != 4 ||
      (!is_causal && causal != "False" && causal != "0") ||
      (is_causal && query[Sequence] != key[Sequence])) {
    return {};
  }
  const double rows = query[0] * query[1] * query[2];
  const double scores = rows * key[Sequence] * (is_causal ? 0.5 : 1);
  if (Query == 0) {
    return {2 * scores * (query[3] + value[3]), rows * value[3] * element_bytes(arguments[0].type)};
  }
  // The backward pass computes the scores again, and then four gradients.
  return {2 * scores * ((3 * query[3]) + (2 * value[3])),
          arguments.bytes_of(1) + arguments.bytes_of(2) + arguments.bytes_of(3)};
}

struct KnownOperator {
  std::string_view name;
  Cost (*cost)(const Arguments&);
};

// The numbers are places in the operators' signatures, as PyTorch's native_functions.yaml has them.
constexpr auto known_operators = std::to_array<KnownOperator>({
    {"aten::mm", matrix_product<0>},
    {"aten::bmm", matrix_product<0>},
    {"aten::_int_mm", matrix_product<0>},
    {"aten::_scaled_mm", matrix_product<0>},
    {"aten::addmm", matrix_product<1>},
    {"aten::_addmm_activation", matrix_product<1>},
    {"aten::baddbmm", matrix_product<1>},
    {"aten::addmv_", matrix_product<1>},
    {"aten::cudnn_convolution", convolution<2, 3, 4>},
    {"aten::miopen_convolution", convolution<3, 4, 5>},
    {"aten::miopen_depthwise_convolution", convolution<3, 4, 5>},
    {"aten::_conv_depthwise2d", convolution<5, 4, 6>},
    {"aten::cudnn_convolution_transpose", transposed_convolution},
    {"aten::miopen_convolution_transpose", transposed_convolution},
    {"aten::convolution_backward", convolution_backward},
    {"aten::cudnn_convolution_backward_input", convolution_backward_input},
    {"aten::_flash_attention_forward", attention<0, 1, 8>},
    {"aten::_efficient_attention_forward", attention<0, 1, 9>},
    {"aten::_scaled_dot_product_cudnn_attention", attention<0, 2, 6>},
    {"aten::_flash_attention_backward", attention<1, 1, 11>},
    {"aten::_efficient_attention_backward", attention<1, 1, 12>},
    {"aten::_scaled_dot_product_cudnn_attention_backward", attention<1, 2, 14>},
});

const KnownOperator* find_operator(std::string_view name) {
  const auto* found = std::ranges::find(known_operators, name, &KnownOperator::name);
  return found != known_operators.end() ? found : nullptr;
}

}  // namespace

bool OperatorCosts::is_known(std::string_view name) {
  return find_operator(name) != nullptr;
}

std::uint32_t OperatorCosts::attributes_of(std::string_view name,
                                           const RecordedArguments& recorded) {
  const KnownOperator* known_operator = find_operator(name);
  if (known_operator == nullptr) {
    return 0;
  }
  const Arguments arguments(recorded);
  const std::string shapes = arguments.tensors_as_text();
  if (shapes.empty()) {
    return 0;
  }
  const auto [entry, is_new] =
      known_.try_emplace(fmt::format("{}{}{}", name, shapes, arguments.values_as_text()),
                         static_cast<std::uint32_t>(trace_.attribute_sets.size()));
  if (is_new) {
    std::vector<model::Attribute>& attributes = trace_.attribute_sets.emplace_back();
    const auto add_figure = [&](std::string_view key, double figure) {
      if (figure > 0 && figure < 1e18) {
        attributes.push_back({std::string(key), fmt::format("{:.0f}", figure)});
      }
    };
    const Cost cost = known_operator->cost(arguments);
    add_figure(model::attribute_keys::flops, cost.flops);
    add_figure(model::attribute_keys::bytes, arguments.input_bytes() + cost.output_bytes);
    attributes.push_back({std::string(model::attribute_keys::shapes), shapes});
  }
  return entry->second;
}

}  // namespace kernlap::imports::pytorch
