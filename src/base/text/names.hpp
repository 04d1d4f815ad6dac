// C++ names of kernels, which templates make thousands of characters long.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kernlap::base {

/// The C++ name that a symbol stands for, or the symbol itself if it is no mangled name. So is
/// one that would take more than a mebibyte, or whose types are nested about a thousand deep.
std::string demangle(const std::string& symbol);

/// A function's name without return type, parameters and namespaces, and with template arguments
/// down to `depth` levels; deeper ones become "<…>". Any other text comes back as it is.
std::string simplify_name(std::string_view name, std::size_t depth);

/// "void a::b<int>(float*)" gives "b".
std::string bare_name(std::string_view name);

}  // namespace kernlap::base
