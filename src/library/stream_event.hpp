// The event of the back ends whose vendors offer streams through the same functions.
#pragma once

#include <cmath>

#include "library/event.hpp"

namespace kernlap::detail {

/// `Vendor` has the types `Handle`, `Stream`, `Owner` and `Binding`, and the functions `api()`,
/// `create(&handle)` and `describe(owner)`.
template <class Vendor>
class StreamEvent final : public Event {
 public:
  StreamEvent(typename Vendor::Owner owner, typename Vendor::Stream stream)
      : owner_(owner), stream_(stream) {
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
    return checked_duration(code, ms);
  }

  [[nodiscard]] std::optional<Duration> since_if_reached(const Event& start) const override {
    const typename Vendor::Binding binding(owner_);
    // While any stream captures a graph, a question about an event would end that capture with an
    // error, unless the thread's mode is relaxed. The second exchange restores the program's mode.
    int mode = api_.relaxed_capture_mode;
    const bool is_relaxed =
        api_.exchange_capture_mode != nullptr && api_.exchange_capture_mode(&mode) == 0;
    float ms = 0;
    const int code = api_.elapsed_ms(&ms, static_cast<const StreamEvent&>(start).handle_, handle_);
    if (is_relaxed) {
      api_.exchange_capture_mode(&mode);
    }
    if (code == api_.not_ready) {
      return std::nullopt;
    }
    return checked_duration(code, ms);
  }

  [[nodiscard]] bool is_captured() const override {
    const typename Vendor::Binding binding(owner_);
    int status = 0;
    return api_.capture_status != nullptr && api_.capture_status(stream_, &status) == 0 &&
           status != 0;
  }

 private:
  [[nodiscard]] bool shares_clock_with(const Event& start) const override {
    return static_cast<const StreamEvent&>(start).owner_ == owner_;
  }

  void wait() const { api_.check(api_.wait_for_event(handle_), "waiting for an event"); }

  [[nodiscard]] Duration checked_duration(int code, float ms) const {
    api_.check(code, "reading the time between two events");
    return Duration(std::llround(static_cast<double>(ms) * 1e6));
  }

  decltype(Vendor::api()) api_ = Vendor::api();
  typename Vendor::Owner owner_;
  typename Vendor::Stream stream_;  ///< the program may destroy it once the event is placed
  typename Vendor::Handle handle_ = nullptr;
};

}  // namespace kernlap::detail
