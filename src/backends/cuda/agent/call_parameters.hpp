// Finds the streams and events among the parameters of a driver's call. CUPTI hands the parameters
// over as a struct that has them in their order. tests/drivers/cuda_parameter_check.cpp holds these
// positions against NVIDIA's own headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kernlap::cupti {

/// Where a call names the stream that it puts its work on.
struct StreamParameter {
  enum class Place : std::uint8_t {
    unknown,
    nowhere,  ///< the call uses the default stream
    in_parameters,
    in_launch_config,  ///< in the struct to which the first parameter points
  };

  Place place = Place::unknown;
  std::uint8_t offset = 0;
};

/// `name` is CUPTI's, with its version but without "_ptsz" or "_ptds". A version that is not listed
/// may have other parameters, so it is unknown.
constexpr StreamParameter stream_parameter_of(std::string_view name) {
  using Place = StreamParameter::Place;
  struct Entry {
    std::string_view name;
    std::uint8_t offset;
  };
  constexpr auto entries = std::to_array<Entry>({
      {"cuLaunchKernel", 40},        {"cuLaunchCooperativeKernel", 40},
      {"cuGraphLaunch", 8},          {"cuMemcpyAsync", 24},
      {"cuMemcpyHtoDAsync_v2", 24},  {"cuMemcpyDtoHAsync_v2", 24},
      {"cuMemcpyDtoDAsync_v2", 24},  {"cuMemcpyHtoAAsync_v2", 32},
      {"cuMemcpyAtoHAsync_v2", 32},  {"cuMemcpy2DAsync_v2", 8},
      {"cuMemcpy3DAsync_v2", 8},     {"cuMemcpy3DPeerAsync", 8},
      {"cuMemcpyPeerAsync", 40},     {"cuMemsetD8Async", 24},
      {"cuMemsetD16Async", 24},      {"cuMemsetD32Async", 24},
      {"cuMemsetD2D8Async", 40},     {"cuMemsetD2D16Async", 40},
      {"cuMemsetD2D32Async", 40},    {"cuEventRecord", 8},
      {"cuEventRecordWithFlags", 8}, {"cuStreamWaitEvent", 0},
      {"cuStreamSynchronize", 0},
  });
  for (const Entry& entry : entries) {
    if (entry.name == name) {
      return {Place::in_parameters, entry.offset};
    }
  }
  if (name == "cuLaunchKernelEx") {
    return {Place::in_launch_config, 32};
  }
  const bool is_synchronous_transfer =
      (name.starts_with("cuMemcpy") || name.starts_with("cuMemset")) &&
      name.find("Async") == std::string_view::npos;
  return {is_synchronous_transfer ? Place::nowhere : Place::unknown};
}

/// Where cuStreamWaitEvent has its event. The other calls on events have it first.
inline constexpr std::size_t awaited_event_offset = 8;

/// Handles that stand for a default stream.
inline constexpr std::uintptr_t legacy_stream = 1;
inline constexpr std::uintptr_t per_thread_stream = 2;

/// What the agent asks of cuDeviceGetAttribute.
enum class DeviceAttribute : std::uint8_t {
  threads_per_block = 1,
  warp_size = 10,
  multiprocessors = 16,
  threads_per_multiprocessor = 39,
  shared_bytes_per_multiprocessor = 81,
  registers_per_multiprocessor = 82,
  blocks_per_multiprocessor = 106,
  reserved_shared_bytes_per_block = 111,
};

inline void* pointer_at(const void* parameters, std::size_t offset) {
  void* pointer = nullptr;
  std::memcpy(&pointer, static_cast<const std::byte*>(parameters) + offset, sizeof pointer);
  return pointer;
}

}  // namespace kernlap::cupti
