// Marks in the program, for `kernlap run` or a Recorder. While nobody records they cost one load,
// and with KERNLAP_DISABLE defined they compile to nothing. Nothing here throws, and any thread may
// call it. A full ring may block a call briefly.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernlap/api.h"

#define KERNLAP_JOIN_(a, b) a##b
#define KERNLAP_JOIN(a, b) KERNLAP_JOIN_(a, b)

#ifdef KERNLAP_DISABLE

#define KERNLAP_ZONE(name) static_cast<void>(sizeof(name))
#define KERNLAP_ZONE_DYNAMIC(name) static_cast<void>(sizeof(name))

namespace kernlap::inline disabled {

class Range {
 public:
  Range() = default;
  explicit Range(std::string_view /*name*/) {}
  void end() {}
};
inline void instant(std::string_view /*name*/) {}
inline void counter(std::string_view /*name*/, double /*value*/) {}
inline void name_thread(std::string_view /*name*/) {}
inline void pause() {}
inline void resume() {}

}  // namespace kernlap::inline disabled

#else

/// Marks the rest of the scope, which must end on this thread. The name is a constant.
#define KERNLAP_ZONE(name) KERNLAP_ZONE_AT(name, __COUNTER__)
#define KERNLAP_ZONE_AT(name, at)                                                        \
  static constinit ::kernlap::detail::ZoneName KERNLAP_JOIN(kernlap_name_, at){name, 0}; \
  const ::kernlap::detail::Zone KERNLAP_JOIN(kernlap_zone_, at)(KERNLAP_JOIN(kernlap_name_, at))

/// The same with a name made at run time. Each distinct name is kept until the process ends.
#define KERNLAP_ZONE_DYNAMIC(name) \
  const ::kernlap::detail::Zone KERNLAP_JOIN(kernlap_zone_, __COUNTER__)(std::string_view{name})

// Saves a jump in each call.
#if defined(__GNUC__) && defined(__ELF__) && !defined(__clang__)
#define KERNLAP_HOT __attribute__((noplt))
#else
#define KERNLAP_HOT
#endif

namespace kernlap {
namespace detail {

struct ZoneName {
  const char* text;
  std::uint32_t id;
};

KERNLAP_API extern int recording;
KERNLAP_API KERNLAP_HOT std::uint32_t begin_zone(ZoneName& name) noexcept;
KERNLAP_API std::uint32_t begin_zone(std::string_view name) noexcept;
KERNLAP_API KERNLAP_HOT void end_zone(std::uint32_t token) noexcept;
#undef KERNLAP_HOT

inline bool is_recording() noexcept {
#if defined(__GNUC__)
  return __atomic_load_n(&recording, __ATOMIC_RELAXED) != 0;
#else
  return *static_cast<volatile int*>(&recording) != 0;
#endif
}

class Zone {
 public:
  explicit Zone(ZoneName& name) noexcept : token_(is_recording() ? begin_zone(name) : 0) {}
  explicit Zone(std::string_view name) noexcept : token_(is_recording() ? begin_zone(name) : 0) {}
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  ~Zone() {
    if (token_ != 0) {
      end_zone(token_);
    }
  }

 private:
  std::uint32_t token_;
};

}  // namespace detail

/// A stretch of time that may be moved to another thread and end there. It labels no kernels.
class KERNLAP_API Range {
 public:
  Range() = default;
  explicit Range(std::string_view name) noexcept;
  Range(Range&& other) noexcept : number_(other.number_) { other.number_ = 0; }
  Range& operator=(Range&& other) noexcept;
  ~Range() { end(); }

  /// Does nothing the second time.
  void end() noexcept;

 private:
  std::uint64_t number_ = 0;
};

/// A moment on this thread's track.
KERNLAP_API void instant(std::string_view name) noexcept;
/// A sample of a value that is drawn over time.
KERNLAP_API void counter(std::string_view name, double value) noexcept;
KERNLAP_API void name_thread(std::string_view name) noexcept;

/// Stop and restart all recording, for every process of the run. They do not nest.
KERNLAP_API void pause() noexcept;
KERNLAP_API void resume() noexcept;

}  // namespace kernlap

#endif
