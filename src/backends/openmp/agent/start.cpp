// Decides whether the agent becomes the runtime's tool, and says why if a program that offloads
// goes unrecorded. A runtime has only one tool, which is the first in its list that wants to be.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>

#include "backends/elf_image.hpp"
#include "backends/openmp/agent/region_source.hpp"
#include "backends/openmp/agent/targets.hpp"
#include "backends/openmp/names.hpp"
#include "base/process.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::openmp_agent {
namespace {

constinit std::atomic<bool> is_the_tool = false;

bool some_image_imports(const char* function) {
  const auto is_it = [&](const char* name) { return std::strcmp(name, function) == 0; };
  return static_cast<bool>(
      backends::find_image([&](const backends::ElfImage& image, std::size_t /*position*/) {
        return image.imports(is_it);
      }));
}

bool some_image_defines(const char* function) {
  return static_cast<bool>(
      backends::find_image([&](const backends::ElfImage& image, std::size_t /*position*/) {
        return image.function(function) != nullptr;
      }));
}

bool user_has_a_tool() {
  // Under ThreadSanitizer, LLVM's runtime starts its own tool unless another comes first.
  return base::variable(openmp::tools_variable).find(':') != std::string::npos ||
         some_image_defines("__tsan_init");
}

/// A program that does not offload is left alone, as any tool slows the runtime a little.
bool wants_to_be_the_tool() {
  return some_image_defines(openmp::llvm_offload_function) && !user_has_a_tool() &&
         record::connect() && record::is_recording();
}

int initialize_tool(ompt::Lookup lookup, int /*host_device*/, void* /*tool_data*/) {
  const auto set_callback = reinterpret_cast<ompt::SetCallback>(lookup("ompt_set_callback"));
  is_the_tool = set_callback != nullptr && follow_targets(set_callback);
  if (is_the_tool) {
    follow_region_sources();
  }
  return is_the_tool ? 1 : 0;
}

void warn_unless_started() {
  if (is_the_tool) {
    return;
  }
  record::warn("openmp_not_captured",
               user_has_a_tool()
                   ? "The program has another OpenMP tool, and the runtime allows only one. Its "
                     "target regions are not recorded. Unset OMP_TOOL_LIBRARIES."
                   : "The program has OpenMP target regions, but its runtime did not start kernlap "
                     "as its tool, so they are not recorded. Another tool may be linked in, "
                     "OMP_TOOL may be disabled, the runtime may have started before the code that "
                     "offloads was loaded, or libomptarget may not have found libomp.so: then add "
                     "its folder to LD_LIBRARY_PATH.");
}

void watch_offloading_code() {
  if (!record::connect()) {
    return;
  }
  if (some_image_imports(openmp::gcc_offload_function)) {
    record::warn("openmp_not_captured",
                 "The program's OpenMP target regions use GCC's runtime, libgomp, which has no "
                 "interface for tools. They are not recorded, apart from kernels that it launches "
                 "through CUDA. Build the program with Clang to see them.");
  }
  // Another tool must find the program as the runtime's caller.
  if (is_the_tool) {
    follow_region_sources();
  }
  static constinit std::atomic<bool> is_watching = false;
  if (some_image_imports(openmp::llvm_offload_function) && !is_watching.exchange(true)) {
    std::atexit([] { capture::unnoticed(warn_unless_started); });
  }
}

}  // namespace

extern "C" KERNLAP_EXPORT ompt::Tool* ompt_start_tool(unsigned /*version*/,
                                                      const char* /*runtime*/) {
  static constinit ompt::Tool tool{initialize_tool, [](void* /*tool_data*/) {}, 0};
  return capture::unnoticed(wants_to_be_the_tool) ? &tool : nullptr;
}

/// See backends/attach.hpp.
extern "C" KERNLAP_EXPORT void kernlap_attach() {
  capture::unnoticed(watch_offloading_code);
}

}  // namespace kernlap::openmp_agent
