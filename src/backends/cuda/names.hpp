// The names that the parts of the CUDA back end share.
#pragma once

namespace kernlap::cuda {

inline constexpr const char* backend_name = "cuda";
inline constexpr const char* queue_word = "stream";

#if defined(_WIN32)
inline constexpr const char* driver_name = "nvcuda.dll";
#else
inline constexpr const char* driver_name = "libcuda.so.1";
#endif

}  // namespace kernlap::cuda
