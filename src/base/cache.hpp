// Hints to the processor. An address need not be valid.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlap::base {

inline constexpr std::size_t cache_line_bytes = 64;
/// How far ahead of a stream's position its memory is asked for.
inline constexpr std::size_t prefetch_bytes = 1024;

/// Takes the line ahead of `place` away from the core that read it last. Without that, each store
/// waits for the other core, and the next atomic operation waits for the store.
inline void prefetch_for_writing(const void* place) {
#if defined(__x86_64__)
  // The builtin gives this instruction only with a flag, although every x86-64 processor takes it.
  asm("prefetchw %c1(%0)" : : "r"(place), "i"(prefetch_bytes));
#else
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + prefetch_bytes), 1);
#endif
}

inline void prefetch_for_reading(const void* place) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + prefetch_bytes));
}

}  // namespace kernlap::base
