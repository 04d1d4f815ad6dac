// The few functions of the CUDA driver that kernlap calls. Their interface has been stable for a
// decade, so it is declared here and no toolkit is needed; the tests check it against cuda.h.
#pragma once

#include <cstddef>
#include <string>

struct CUctx_st;
struct CUevent_st;
struct CUstream_st;

namespace kernlap::cuda {

struct CudaDriver {
  static constexpr int not_ready = 600;
  static constexpr int relaxed_capture_mode = 2;

  int (*init)(unsigned flags);
  int (*version)(int* version);
  int (*error_name)(int code, const char** name);
  int (*device_count)(int* count);
  int (*device_at)(int* device, int index);
  int (*device_name)(char* name, int room, int device);
  int (*device_attribute)(int* value, int attribute, int device);
  int (*retain_primary)(CUctx_st** context, int device);
  int (*current_context)(CUctx_st** context);
  int (*push_context)(CUctx_st* context);
  int (*pop_context)(CUctx_st** context);
  int (*context_device)(int* device);
  int (*stream_context)(CUstream_st* stream, CUctx_st** context);
  int (*create_event)(CUevent_st** event, unsigned flags);
  int (*record_event)(CUevent_st* event, CUstream_st* stream);
  int (*query_event)(CUevent_st* event);
  int (*wait_for_event)(CUevent_st* event);
  int (*elapsed_ms)(float* ms, CUevent_st* start, CUevent_st* end);
  int (*destroy_event)(CUevent_st* event);
  int (*allocate)(unsigned long long* address, std::size_t bytes);
  int (*release)(unsigned long long address);
  int (*fill)(unsigned long long address, unsigned char value, std::size_t bytes,
              CUstream_st* stream);
  // These two are null in a version that cannot capture graphs.
  int (*capture_status)(CUstream_st* stream, int* status);  ///< 0 while it captures none
  int (*exchange_capture_mode)(int* mode);

  /// Throws an Error that names the call and the code, unless that is success.
  void check(int code, const char* call) const;
  [[nodiscard]] std::string name_of(int device) const;
  /// The context that the runtime API uses on the device with this index. It is kept for good.
  [[nodiscard]] CUctx_st* primary_context(int index) const;
};

/// Loaded and initialised. Throws Error if there is no driver or no device.
const CudaDriver& cuda_driver();

/// Makes a context current for a scope, and then the caller's again.
class CudaBinding {
 public:
  explicit CudaBinding(CUctx_st* context);
  CudaBinding(const CudaBinding&) = delete;
  CudaBinding& operator=(const CudaBinding&) = delete;
  ~CudaBinding();

 private:
  bool has_pushed_ = false;
};

}  // namespace kernlap::cuda
