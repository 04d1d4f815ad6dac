// The names that the parts of the Kokkos back end share.
#pragma once

namespace kernlap::kokkos {

inline constexpr const char* backend_name = "kokkos";

// Both list tools between semicolons. Kokkos loads the first, which passes its calls on.
inline constexpr const char* tools_variable = "KOKKOS_TOOLS_LIBS";
/// Kokkos before 3.7 reads only this one. Later versions print a warning if it is set, and abort if
/// it differs from the other.
inline constexpr const char* older_tools_variable = "KOKKOS_PROFILE_LIBRARY";

/// Kokkos::finalize(), which every version of its shared library exports.
inline constexpr const char* function_of_every_kokkos = "_ZN6Kokkos8finalizeEv";

}  // namespace kernlap::kokkos
