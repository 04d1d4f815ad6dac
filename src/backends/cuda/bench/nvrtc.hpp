// Compiles CUDA C++ with NVRTC, which kernlap loads at run time. It needs neither a GPU nor a
// driver.
#pragma once

#include <string>
#include <vector>

#include "base/library.hpp"

struct _nvrtcProgram;

namespace kernlap::cuda {

class Nvrtc {
 public:
  struct Compiled {
    std::string image;                 ///< a cubin, or PTX for a virtual architecture
    std::vector<std::string> symbols;  ///< the mangled name of each expression that was asked for
  };

  /// Loads a release that is no newer than `newest_major`, as a driver refuses the code of a later
  /// one. Throws Error if there is none.
  explicit Nvrtc(int newest_major);

  /// Throws backends::BuildFailure with the compiler's log.
  [[nodiscard]] Compiled compile(const std::string& text, const std::string& path,
                                 std::vector<std::string> options,
                                 const std::vector<std::string>& name_expressions) const;

 private:
  using Program = _nvrtcProgram*;

  /// A result that NVRTC gives through a function for its size and one for its bytes.
  struct Product {
    int (*size)(Program program, std::size_t* bytes) = nullptr;
    int (*copy)(Program program, char* bytes) = nullptr;

    [[nodiscard]] std::string of(Program program) const;
  };

  void check(int code, const char* call) const;

  std::string folder_;  ///< of the library
  const char* (*error_text_)(int code) = nullptr;
  int (*create_)(Program* program, const char* text, const char* name, int header_count,
                 const char* const* headers, const char* const* header_names) = nullptr;
  int (*destroy_)(Program* program) = nullptr;
  int (*add_name_expression_)(Program program, const char* expression) = nullptr;
  int (*compile_)(Program program, int option_count, const char* const* options) = nullptr;
  int (*lowered_name_)(Program program, const char* expression, const char** name) = nullptr;
  Product log_;
  Product cubin_;
  Product ptx_;
};

}  // namespace kernlap::cuda
