// What the back ends share whose vendors offer streams through the same functions.
//
// `Api` is a back end's table of those functions. `Binding` makes a device current for a scope.
#pragma once

#include <string>

#include "backends/descriptor.hpp"
#include "backends/device.hpp"
#include "backends/diagnosis.hpp"

namespace kernlap::backends {

/// A device that the harness has opened. Benchmarks launch on its default stream.
template <class Api, class Binding, class Address, auto Mark>
class DefaultStreamDevice final : public Device {
 public:
  /// `owner` is what the Binding makes current.
  DefaultStreamDevice(const Api& api, int device, auto owner, std::size_t flush_bytes)
      : api_(api), binding_(owner), flush_bytes_(flush_bytes) {
    int version = 0;
    api.version(&version);
    name = api.name_of(device);
    driver = std::to_string(version);
  }
  DefaultStreamDevice(const DefaultStreamDevice&) = delete;
  DefaultStreamDevice& operator=(const DefaultStreamDevice&) = delete;
  ~DefaultStreamDevice() override {
    if (flush_buffer_ != Address{}) {
      api_.release(flush_buffer_);
    }
  }

  [[nodiscard]] Marker mark() const override { return Mark(nullptr); }

  void flush_cache() override {
    if (flush_buffer_ == Address{}) {
      api_.check(api_.allocate(&flush_buffer_, flush_bytes_),
                 "allocating memory to flush the cache");
    }
    api_.check(api_.fill(flush_buffer_, 1, flush_bytes_, nullptr), "flushing the cache");
  }

 private:
  const Api& api_;
  Binding binding_;
  std::size_t flush_bytes_;
  Address flush_buffer_{};
};

/// A stream of the user's, on which kernlap only places markers. It has no name.
class UserStreamDevice final : public Device {
 public:
  UserStreamDevice(Marker (*place_marker)(const UserQueue& queue), const UserQueue& stream)
      : place_marker_(place_marker), stream_(stream) {}

  [[nodiscard]] Marker mark() const override { return place_marker_(stream_); }
  void flush_cache() override {
    throw Error("cold runs cannot use a stream; pass a command queue, or none");
  }

 private:
  Marker (*place_marker_)(const UserQueue& queue);
  UserQueue stream_;
};

void list_devices(Diagnosis& diagnosis, const auto& api) {
  int count = 0;
  api.check(api.device_count(&count), "counting devices");
  for (int device = 0; device < count; ++device) {
    diagnosis.good("device " + std::to_string(device) + ", " + api.name_of(device));
  }
}

}  // namespace kernlap::backends
