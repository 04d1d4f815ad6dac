// An OpenCL driver that does no work, and reports the times and faults that a test asks for.
//
// A kernel runs for as many nanoseconds as its argument 0 says, in real time; argument 1 is a
// Fault. Both are 64-bit. The variable SCRIPTED holds settings as "name=value,...":
//   devices   how many, all of one name
//   offset    added to the device's clock, in ns
//   drift     of that clock, in ppm
//   frozen    1: every command has the same stamps
//   query     error of the paired-clock query, in ns; without it there is no such query
//   markers   0: markers have stamps of 0
//   noise     kernels vary by this many ns, seeded by `seed`
//   build     how long a build takes, in ns
//   leaks     1: print the number of live events at exit
//   recycle   1: a new queue gets the address of the one released last
//   nagging   1: print at exit how often the status of an unfinished event was asked for
//   late_callbacks  the driver's thread runs a callback this many ns late; but as on Intel's GPU
//                   runtime, a thread that asks about the event before that runs it itself
// The event of a fill keeps its buffer alive until the event is released.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "scripted_settings.hpp"

namespace scripted {

enum class Fault : std::int64_t {
  none,
  end_before_start,
  zero_stamps,
  all_ones,
  ancient_start,
  error_status,
  refuse,
  jump_clock,  ///< by a day, before this kernel
};

extern const cl_icd_dispatch dispatch;

std::int64_t host_ns();
cl_ulong device_ns(std::int64_t host_ns);

struct Object {
  const cl_icd_dispatch* table = &dispatch;
  std::atomic<cl_uint> references = 1;
};

struct Answer {
  size_t room;
  void* out;
  size_t* bytes_out;

  cl_int bytes(const void* value, size_t size) const {
    if (out != nullptr && room < size) {
      return CL_INVALID_VALUE;
    }
    if (out != nullptr) {
      std::memcpy(out, value, size);
    }
    if (bytes_out != nullptr) {
      *bytes_out = size;
    }
    return CL_SUCCESS;
  }
  cl_int text(const std::string& value) const { return bytes(value.c_str(), value.size() + 1); }
  template <class Value>
  cl_int operator()(Value value) const {
    return bytes(&value, sizeof value);
  }
};

/// Platforms, devices and the other calls that only answer.
void add_information(cl_icd_dispatch& table);

}  // namespace scripted

// The headers name these types and leave them to the driver.
struct _cl_platform_id : scripted::Object {};
struct _cl_device_id : scripted::Object {};
struct _cl_context : scripted::Object {};
struct _cl_program : scripted::Object {};
struct _cl_mem : scripted::Object {
  void (*on_destruction)(cl_mem, void*) = nullptr;
  void* destruction_data = nullptr;
};
struct _cl_kernel : scripted::Object {
  std::string name;
  std::int64_t duration_ns = 0;
  scripted::Fault fault = scripted::Fault::none;
};
struct _cl_command_queue : scripted::Object {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  cl_command_queue_properties properties = 0;
  std::int64_t busy_until_ns = 0;
  std::atomic<std::size_t> blocked = 0;  ///< commands that wait for a user event
};
