// Numbers of the types that kernels take, as they lie in a buffer.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kernlap::bench::tuning {

struct ElementType {
  std::string_view name;
  std::size_t bytes;
  /// The relative error that is allowed unless the user says otherwise; 0 for an integer.
  double usual_tolerance;
  long double (*load)(const std::byte* place);
  /// False if the type cannot hold the value. A real type may round it.
  bool (*store)(long double value, std::byte* place);

  [[nodiscard]] bool is_real() const { return usual_tolerance != 0; }
};

/// "uint" or "float"; null for any other name.
const ElementType* element_type_named(std::string_view name);

struct Array {
  const ElementType* type = nullptr;
  std::vector<std::byte> bytes;

  [[nodiscard]] std::size_t size() const { return bytes.size() / type->bytes; }
  [[nodiscard]] long double at(std::size_t index) const {
    return type->load(&bytes[index * type->bytes]);
  }
};

/// Reads a file of numpy.save, whatever its shape. A complex number gives two elements. Throws
/// Error.
Array read_npy(const std::string& path);

}  // namespace kernlap::bench::tuning
