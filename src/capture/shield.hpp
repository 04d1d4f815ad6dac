// Keeps an agent's own work from being noticed by the program in whose thread it runs.
#pragma once

#include <exception>

#include "base/undisturbed.hpp"

namespace kernlap::capture {

/// Runs `work`, and lets no exception out. An agent throws only when memory runs out. The work is
/// then given up, its result is a value-initialised one, and the program runs on.
template <class Work>
[[gnu::always_inline]] inline auto without_throwing(Work work) noexcept {
  try {
    return work();
  } catch (const std::exception&) {
    return decltype(work())();
  }
}

/// Like without_throwing(), for work that calls the system: the thread also keeps its errno, and
/// gains no cancellation point. It costs two calls of libc, so the path of a launch does without.
template <class Work>
auto unnoticed(Work work) noexcept {
  const base::UndisturbedScope undisturbed;
  return without_throwing(work);
}

}  // namespace kernlap::capture
