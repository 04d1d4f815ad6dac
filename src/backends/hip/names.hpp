// The names that the parts of the HIP back end share.
#pragma once

#include <array>

namespace kernlap::hip {

inline constexpr const char* backend_name = "hip";
inline constexpr const char* queue_word = "stream";

/// A library that exports the first is a HIP runtime, and one that exports the second is ROCTX.
inline constexpr const char* function_of_every_runtime = "hipRuntimeGetVersion";
inline constexpr const char* function_of_every_roctx = "roctxRangePushA";
inline constexpr const char* register_function = "hipRegisterTracerCallback";

// The newest runtime comes first.
#if defined(_WIN32)
inline constexpr std::array runtime_names{"amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"};
#else
inline constexpr std::array runtime_names{"libamdhip64.so.7", "libamdhip64.so.6",
                                          "libamdhip64.so.5", "libamdhip64.so"};
#endif

}  // namespace kernlap::hip
