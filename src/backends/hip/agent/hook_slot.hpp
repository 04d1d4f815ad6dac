// The one variable in which a library of AMD's keeps a tool's hook.
#pragma once

#include "backends/elf_image.hpp"
#include "backends/hip/agent/tracer_abi.hpp"

namespace kernlap::hip_agent {

/// Registering overwrites the variable, and no function reads it. So kernlap finds it among the
/// library's data, in order to leave another tool in place, and to notice one that comes later.
class HookSlot {
 public:
  enum class Holder { kernlap, nobody, other_tool, unloaded };

  /// Registers the hook through the image's function of that name, unless another tool has done so
  /// before. Returns false in that case.
  bool take(const backends::ElfImage& image, const char* function_name, abi::Hook hook);

  /// Whether take() was called for the library that is at this image's place.
  [[nodiscard]] bool is_in(const backends::ElfImage& image) const { return image == image_; }
  [[nodiscard]] bool is_used() const { return static_cast<bool>(image_); }
  /// It looks through the process's libraries, so it is not for the path of a call.
  [[nodiscard]] Holder holder() const;

 private:
  backends::ElfImage image_;
  const char* function_name_ = nullptr;
  void* hook_ = nullptr;
  void** variable_ = nullptr;  ///< null if it was not found
};

}  // namespace kernlap::hip_agent
