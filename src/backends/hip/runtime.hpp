// The few functions of the HIP runtime that kernlap calls, declared here so that ROCm is not needed
// to build. The tests check them against HIP's header.
#pragma once

#include <cstddef>
#include <string>

#include "base/library.hpp"

struct ihipEvent_t;
struct ihipStream_t;

namespace kernlap::hip {

struct HipRuntime {
  static constexpr int not_ready = 600;
  static constexpr int relaxed_capture_mode = 2;

  const char* (*error_name)(int code);
  int (*version)(int* version);
  int (*device_count)(int* count);
  int (*device_name)(char* name, int room, int device);
  int (*current_device)(int* device);
  int (*set_device)(int device);
  int (*stream_device)(ihipStream_t* stream);  ///< below 0 for a bad stream
  int (*create_event)(ihipEvent_t** event);
  int (*record_event)(ihipEvent_t* event, ihipStream_t* stream);
  int (*query_event)(ihipEvent_t* event);
  int (*wait_for_event)(ihipEvent_t* event);
  int (*elapsed_ms)(float* ms, ihipEvent_t* start, ihipEvent_t* end);
  int (*destroy_event)(ihipEvent_t* event);
  int (*allocate)(void** address, std::size_t bytes);
  int (*release)(void* address);
  int (*fill)(void* address, int value, std::size_t bytes, ihipStream_t* stream);
  // These two are null in a version that cannot capture graphs.
  int (*capture_status)(ihipStream_t* stream, int* status);  ///< 0 while it captures none
  int (*exchange_capture_mode)(int* mode);

  /// Throws an Error that names the call and the code, unless that is success.
  void check(int code, const char* call) const;
  [[nodiscard]] std::string name_of(int device) const;
};

/// The runtime that the program uses, or else the newest installed.
base::Library open_hip_library();
/// The functions of that runtime. Throws Error if there is none, or no device.
const HipRuntime& hip_runtime();

/// Makes a device current for a scope, and then the caller's again.
class HipBinding {
 public:
  explicit HipBinding(int device);
  HipBinding(const HipBinding&) = delete;
  HipBinding& operator=(const HipBinding&) = delete;
  ~HipBinding();

 private:
  int callers_ = -1;
};

}  // namespace kernlap::hip
