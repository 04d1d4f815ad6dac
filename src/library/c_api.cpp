#include <string>
#include <utility>

#include "kernlap/cuda.hpp"
#include "kernlap/error.hpp"
#include "kernlap/hip.hpp"
#include "kernlap/kernlap.h"
#include "kernlap/opencl.hpp"
#include "kernlap/zone.hpp"
#include "record/writer.hpp"

struct kernlap_marker {
  kernlap::Marker marker;
};
struct kernlap_timer {
  kernlap::Timer timer;
};

namespace {

/// The text is on the heap, as this library's thread-local storage must stay small. A thread's own
/// objects are destroyed before the program's global ones, whose destructors may still fail a call.
/// They then get a new text, which is never freed.
std::string& last_error_text() {
  thread_local std::string* text = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(text, nullptr); }
  };
  if (text == nullptr) {
    text = new std::string;
    thread_local const Owner owner;
  }
  return *text;
}

std::string_view text_of(const char* name) {
  return name != nullptr ? name : "";
}

/// Runs `work`, unless one of the pointers that it needs is null.
kernlap_status guarded(auto work, const auto*... needed) noexcept {
  try {
    if (!(... && needed)) {
      throw kernlap::Error("an argument is null");
    }
    work();
    return KERNLAP_OK;
  } catch (const std::exception& error) {
    last_error_text() = error.what();
    return KERNLAP_ERROR;
  }
}

template <class Handle>
kernlap_status create_in(Handle** handle, auto make) {
  return guarded([&] { *handle = new Handle{make()}; }, handle);
}

}  // namespace

kernlap_zone kernlap_zone_begin(const char* name) {
  return kernlap::detail::is_recording() ? kernlap::detail::begin_zone(text_of(name)) : 0;
}

void kernlap_zone_end(kernlap_zone zone) {
  if (zone != 0 && kernlap::record::connect()) {
    kernlap::detail::end_zone(zone);
  }
}

kernlap_range kernlap_range_begin(const char* name) {
  return kernlap::detail::is_recording()
             ? kernlap::record::begin_range(kernlap::record::define_label(text_of(name)))
             : 0;
}

void kernlap_range_end(kernlap_range range) {
  if (range != 0 && kernlap::detail::is_recording()) {
    kernlap::record::end_range(range);
  }
}

void kernlap_instant(const char* name) {
  kernlap::instant(text_of(name));
}

void kernlap_counter(const char* name, double value) {
  kernlap::counter(text_of(name), value);
}

void kernlap_name_thread(const char* name) {
  kernlap::name_thread(text_of(name));
}

void kernlap_pause() {
  kernlap::pause();
}

void kernlap_resume() {
  kernlap::resume();
}

const char* kernlap_last_error() {
  return last_error_text().c_str();
}

kernlap_status kernlap_mark_cpu(kernlap_marker** marker) {
  return create_in(marker, kernlap::cpu::mark);
}

kernlap_status kernlap_mark_opencl(_cl_command_queue* queue, kernlap_marker** marker) {
  return create_in(marker, [&] { return kernlap::opencl::mark(queue); });
}

kernlap_status kernlap_mark_opencl_start_of(_cl_event* command, kernlap_marker** marker) {
  return create_in(marker, [&] { return kernlap::opencl::start_of(command); });
}

kernlap_status kernlap_mark_opencl_end_of(_cl_event* command, kernlap_marker** marker) {
  return create_in(marker, [&] { return kernlap::opencl::end_of(command); });
}

kernlap_status kernlap_mark_cuda(CUstream_st* stream, kernlap_marker** marker) {
  return create_in(marker, [&] { return kernlap::cuda::mark(stream); });
}

kernlap_status kernlap_mark_hip(ihipStream_t* stream, kernlap_marker** marker) {
  return create_in(marker, [&] { return kernlap::hip::mark(stream); });
}

kernlap_status kernlap_marker_synchronize(const kernlap_marker* marker) {
  return guarded([&] { marker->marker.synchronize(); }, marker);
}

kernlap_status kernlap_marker_ready(const kernlap_marker* marker, int* ready) {
  return guarded([&] { *ready = marker->marker.ready() ? 1 : 0; }, marker, ready);
}

kernlap_status kernlap_marker_measure(const kernlap_marker* start, const kernlap_marker* end,
                                      int64_t* ns) {
  return guarded([&] { *ns = (end->marker - start->marker).count(); }, start, end, ns);
}

void kernlap_marker_destroy(kernlap_marker* marker) {
  delete marker;
}

kernlap_status kernlap_timer_create_cpu(kernlap_timer** timer) {
  return create_in(timer, [] { return kernlap::cpu::Timer(); });
}

kernlap_status kernlap_timer_create_opencl(_cl_command_queue* queue, kernlap_timer** timer) {
  return create_in(timer, [&] { return kernlap::opencl::Timer(queue); });
}

kernlap_status kernlap_timer_create_cuda(int device, CUstream_st* stream, kernlap_timer** timer) {
  return create_in(timer, [&] { return kernlap::cuda::Timer(device, stream); });
}

kernlap_status kernlap_timer_create_hip(int device, ihipStream_t* stream, kernlap_timer** timer) {
  return create_in(timer, [&] { return kernlap::hip::Timer(device, stream); });
}

kernlap_status kernlap_timer_start(kernlap_timer* timer) {
  return guarded([&] { timer->timer.start(); }, timer);
}

kernlap_status kernlap_timer_stop(kernlap_timer* timer) {
  return guarded([&] { timer->timer.stop(); }, timer);
}

kernlap_status kernlap_timer_elapsed(const kernlap_timer* timer, int64_t* ns) {
  return guarded([&] { *ns = timer->timer.elapsed().count(); }, timer, ns);
}

void kernlap_timer_destroy(kernlap_timer* timer) {
  delete timer;
}
