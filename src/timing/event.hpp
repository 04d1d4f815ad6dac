// What a Marker is on each back end.
#pragma once

#include <atomic>
#include <cmath>
#include <string>
#include <string_view>

#include "kernlap/marker.hpp"

namespace kernlap::detail {

class Event {
 public:
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual ~Event() = default;

  virtual void synchronize() const = 0;
  [[nodiscard]] virtual bool ready() const = 0;
  /// Where it is, for messages: "CUDA device 0 (NVIDIA H100)".
  [[nodiscard]] virtual std::string place() const = 0;

  /// `start` is of this event's class in these three.
  [[nodiscard]] virtual bool shares_clock_with(const Event& start) const = 0;
  /// Waits for both.
  [[nodiscard]] virtual Duration since(const Event& start) const = 0;
  /// Puts a measured time into the trace: as a counter, for the device's time is not the host's.
  virtual void record(const Event& start, std::string_view label, Duration time) const;

  mutable std::atomic<unsigned> references = 1;
};

/// The events of CUDA and HIP, which differ only in their names. `Vendor` has the types `Handle`,
/// `Stream`, `Owner` and `Binding`, and the functions `api()`, `create(&handle)` and
/// `describe(owner)`.
template <class Vendor>
class StreamEvent final : public Event {
 public:
  StreamEvent(typename Vendor::Owner owner, typename Vendor::Stream stream) : owner_(owner) {
    const typename Vendor::Binding binding(owner_);
    api_.check(Vendor::create(&handle_), "creating an event");
    if (const int code = api_.record_event(handle_, stream); code != 0) {
      api_.destroy_event(handle_);
      api_.check(code, "recording an event");
    }
  }
  ~StreamEvent() override { api_.destroy_event(handle_); }

  void synchronize() const override {
    const typename Vendor::Binding binding(owner_);
    wait();
  }

  [[nodiscard]] bool ready() const override {
    const typename Vendor::Binding binding(owner_);
    const int code = api_.query_event(handle_);
    api_.check(code != api_.not_ready ? code : 0, "asking about an event");
    return code == 0;
  }

  [[nodiscard]] std::string place() const override { return Vendor::describe(owner_); }

  [[nodiscard]] bool shares_clock_with(const Event& start) const override {
    return static_cast<const StreamEvent&>(start).owner_ == owner_;
  }

  [[nodiscard]] Duration since(const Event& start) const override {
    const auto& first = static_cast<const StreamEvent&>(start);
    const typename Vendor::Binding binding(owner_);
    wait();
    float ms = 0;
    // On one stream, the start has been reached by now.
    int code = api_.elapsed_ms(&ms, first.handle_, handle_);
    if (code == api_.not_ready) {
      first.wait();
      code = api_.elapsed_ms(&ms, first.handle_, handle_);
    }
    api_.check(code, "reading the time between two events");
    return Duration(std::llround(static_cast<double>(ms) * 1e6));
  }

 private:
  void wait() const { api_.check(api_.wait_for_event(handle_), "waiting for an event"); }

  decltype(Vendor::api()) api_ = Vendor::api();
  typename Vendor::Owner owner_;
  typename Vendor::Handle handle_ = nullptr;
};

}  // namespace kernlap::detail
