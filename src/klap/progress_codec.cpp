#include "klap/progress_codec.hpp"

#include "klap/message.hpp"
#include "model/times.hpp"

namespace kernlap::klap {
namespace message {

template <>
struct Fields<model::InFlight> {
  static constexpr std::string_view name = "InFlight";
  static void list(auto& in_flight, auto field) {
    field(1, in_flight.site);
    field(2, in_flight.count);
  }
};

template <>
struct Fields<model::ClockFit> {
  static constexpr std::string_view name = "ClockFit";
  static void list(auto& fit, auto field) {
    field(1, fit.device);
    field(2, fit.commands);
    field(3, fit.offset_ns);
    field(4, fit.drift_ppm);
    field(5, fit.uncertainty_ns);
    field(6, fit.jumps);
    field(7, fit.moved);
  }
};

template <>
struct Fields<model::Notice> {
  static constexpr std::string_view name = "Notice";
  static void list(auto& notice, auto field) {
    field(1, notice.code);
    field(2, notice.message);
  }
};

template <>
struct Fields<model::Progress> {
  static constexpr std::string_view name = "Progress";
  static void list(auto& progress, auto field) {
    field(1, progress.now_ns);
    field(2, progress.ended);
    field(3, progress.exit_status);
    field(4, progress.dropped_kernels);
    field(5, progress.dropped_others);
    field(6, progress.cost_ns);
    field(7, progress.in_flight);
    field(8, progress.clocks);
    field(9, progress.notices);
    field(10, progress.partial);
    field(11, progress.unrecorded_since_ns);
  }
};

template <>
struct Fields<model::Extent> {
  static constexpr std::string_view name = "Extent";
  static void list(auto& extent, auto field) {
    field(1, extent.first_ns);
    field(2, extent.last_ns);
    field(3, extent.last_command_end_ns);
    field(4, extent.marks_omissions);
  }
};

}  // namespace message

std::string encode_progress(const model::Progress& progress) {
  return message::encode(progress);
}

model::Progress decode_progress(std::string_view bytes, Omissions& omissions) {
  model::Progress progress;
  message::decode(bytes, progress, omissions);
  if (!model::is_time_or_missing(progress.now_ns) ||
      !model::is_time(progress.unrecorded_since_ns.value_or(0))) {
    throw Malformed("a time is out of range");
  }
  return progress;
}

std::string encode_extent(const model::Extent& extent) {
  return message::encode(extent);
}

model::Extent decode_extent(std::string_view bytes, Omissions& omissions) {
  model::Extent extent;
  message::decode(bytes, extent, omissions);
  if (!model::is_time_or_missing(extent.last_command_end_ns)) {
    throw Malformed("a time is out of range");
  }
  return extent;
}

}  // namespace kernlap::klap
