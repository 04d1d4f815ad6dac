#include "library/c_api.hpp"

#include <string>
#include <utility>

#include "kernlap/zone.hpp"
#include "record/writer.hpp"

/// The text is on the heap, as this library's thread-local storage must stay small. A thread's own
/// objects are destroyed before the program's global ones, whose destructors may still fail a call.
/// They then get a new text, which is never freed.
std::string& kernlap::library::last_error_text() {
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

namespace {

using kernlap::library::create_in;
using kernlap::library::guarded;

std::string_view text_of(const char* name) {
  return name != nullptr ? name : "";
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
  return kernlap::library::last_error_text().c_str();
}

kernlap_status kernlap_mark_cpu(kernlap_marker** marker) {
  return create_in(marker, kernlap::cpu::mark);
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
