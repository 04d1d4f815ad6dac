// The keys of the attributes that the analysis understands. They are stored in files.
#pragma once

#include <string_view>

namespace kernlap::model::attribute_keys {

// These stand on the range of an operator whose shapes were recorded. Each value is a number in
// decimal, for one call of the operator. Only the innermost operator that does the work has them.

/// The floating-point operations that its mathematics needs. A multiply-add counts as two.
inline constexpr std::string_view flops = "flops";
/// The bytes of its inputs and outputs, each counted once.
inline constexpr std::string_view bytes = "bytes";

/// The shapes and types of an operator's inputs, as text for people.
inline constexpr std::string_view shapes = "shapes";

}  // namespace kernlap::model::attribute_keys
