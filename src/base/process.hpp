// This process and its machine.
#pragma once

#include <cstdint>
#include <string>

namespace kernlap::base {

std::int64_t process_id();
/// The program's file name, without its folder.
std::string process_name();
std::string host_name();
/// The same for all processes that share a monotonic clock; empty where unknown.
std::string boot_id();

/// An environment variable; empty if it is not set.
std::string variable(const char* name);
void set_variable(const char* name, const std::string& value);

/// Runs the three around every fork: before it, then in the parent or in the child.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

// Only on Linux.

std::uint64_t user_id();
std::string executable_path();
std::string processor_name();
/// Lets this process open as many files as the system allows it.
void raise_open_file_limit();

}  // namespace kernlap::base
