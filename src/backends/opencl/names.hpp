// The names that the parts of the OpenCL back end share.
#pragma once

namespace kernlap::opencl {

inline constexpr const char* backend_name = "opencl";
inline constexpr const char* queue_word = "queue";

#if defined(_WIN32)
inline constexpr const char* loader_name = "OpenCL.dll";
#elif defined(__APPLE__)
inline constexpr const char* loader_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
inline constexpr const char* loader_name = "libOpenCL.so.1";
#endif

}  // namespace kernlap::opencl
