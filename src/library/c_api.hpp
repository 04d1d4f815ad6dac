// What the functions of the C interface share, here and in the back ends' folders.
#pragma once

#include <string>

#include "kernlap/error.hpp"
#include "kernlap/kernlap.h"
#include "kernlap/timer.hpp"

struct kernlap_marker {
  kernlap::Marker marker;
};
struct kernlap_timer {
  kernlap::Timer timer;
};

namespace kernlap::library {

/// What kernlap_last_error() gives this thread.
std::string& last_error_text();

/// Runs `work`, unless one of the pointers that it needs is null.
kernlap_status guarded(auto work, const auto*... needed) noexcept {
  try {
    if (!(... && needed)) {
      throw Error("an argument is null");
    }
    work();
    return KERNLAP_OK;
  } catch (const std::exception& error) {
    last_error_text() = error.what();
    return KERNLAP_ERROR;
  }
}

/// Stores a new handle of what `make` returns.
template <class Handle>
kernlap_status create_in(Handle** handle, auto make) {
  return guarded([&] { *handle = new Handle{make()}; }, handle);
}

}  // namespace kernlap::library
