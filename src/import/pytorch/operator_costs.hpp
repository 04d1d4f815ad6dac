// Works out the arithmetic and the memory traffic of matrix products, convolutions and attention,
// from the arguments that PyTorch records with `record_shapes=True`.
#pragma once

#include <cstdint>
#include <string_view>

#include "import/foreign/gathered_trace.hpp"
#include "import/json/record.hpp"

namespace kernlap::imports::pytorch {

/// Each is an array with an element for each argument, and may be absent.
struct RecordedArguments {
  json::Value shapes;
  json::Value types;
  json::Value values;  ///< of the scalars and lists, as text
};

/// Makes the attributes of operators, once for each distinct set of arguments.
class OperatorCosts {
 public:
  explicit OperatorCosts(GatheredTrace& trace) : trace_(trace) {}

  /// Whether this is one of the innermost operators, which launch the kernels themselves.
  static bool is_known(std::string_view name);
  /// Returns an index into the trace's `attribute_sets`, which is 0 without recorded shapes.
  std::uint32_t attributes_of(std::string_view name, const RecordedArguments& arguments);

 private:
  GatheredTrace& trace_;
  std::unordered_map<std::string, std::uint32_t> known_;
};

}  // namespace kernlap::imports::pytorch
