#include <fmt/core.h>

#include "backends/cuda/driver.hpp"
#include "kernlap/cuda.hpp"
#include "kernlap/error.hpp"
#include "library/stream_event.hpp"

namespace kernlap::cuda {
namespace {

struct Cuda {
  using Handle = CUevent_st*;
  using Stream = cuda::Stream;
  using Owner = CUctx_st*;
  using Binding = CudaBinding;

  static const CudaDriver& api() { return cuda_driver(); }
  static int create(Handle* event) { return api().create_event(event, 0); }

  static int device_of(Owner context) {
    const Binding binding(context);
    int device = 0;
    api().check(api().context_device(&device), "cuCtxGetDevice");
    return device;
  }
  static std::string describe(Owner context) {
    const int device = device_of(context);
    return fmt::format("CUDA device {} ({}, context {})", device, api().name_of(device),
                       static_cast<void*>(context));
  }
};

/// Null for the null, legacy and per-thread streams, which belong to whichever context is current.
CUctx_st* context_of(Stream stream) {
  CUctx_st* context = nullptr;
  if (reinterpret_cast<std::uintptr_t>(stream) > 2) {
    Cuda::api().check(Cuda::api().stream_context(stream, &context), "cuStreamGetCtx");
  }
  return context;
}

std::function<Marker()> marker_source(int device, Stream stream) {
  CUctx_st* context = context_of(stream);
  if (context == nullptr) {
    context = Cuda::api().primary_context(device);
  } else if (Cuda::device_of(context) != device) {
    throw Error(fmt::format("the timer is for CUDA device {}, but its stream belongs to {}", device,
                            Cuda::describe(context)));
  }
  return [context, stream] {
    return Marker(std::make_shared<detail::StreamEvent<Cuda>>(context, stream));
  };
}

}  // namespace

Marker mark(Stream stream) {
  CUctx_st* context = context_of(stream);
  if (context == nullptr) {
    Cuda::api().check(Cuda::api().current_context(&context), "cuCtxGetCurrent");
  }
  // As in the runtime API, a thread that has chosen no device uses the first.
  return Marker(std::make_shared<detail::StreamEvent<Cuda>>(
      context != nullptr ? context : Cuda::api().primary_context(0), stream));
}

Timer::Timer(int device, Stream stream, std::string label)
    : kernlap::Timer(marker_source(device, stream), std::move(label)) {}

}  // namespace kernlap::cuda

kernlap::Marker kernlap::detail::mark_cuda(cuda::Stream stream) {
  return cuda::mark(stream);
}

kernlap::Timer kernlap::detail::cuda_timer(int device, cuda::Stream stream, std::string label) {
  return cuda::Timer(device, stream, std::move(label));
}
