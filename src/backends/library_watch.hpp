// Names the files through which `kernlap run` learns which vendors' libraries a program has.
//
// Before the program starts, `kernlap run` lists the back ends' telltale libraries in the session's
// folder, one on each line. Each process then leaves an empty file there for each that it has.
#pragma once

namespace kernlap::backends {

inline constexpr const char* watch_list_file = "/watched_libraries";
/// The preload reads the list onto its stack.
inline constexpr unsigned max_watch_list_bytes = 1024;
/// A line of the list completes the file's name.
inline constexpr const char* seen_library_prefix = "/seen.";

}  // namespace kernlap::backends
