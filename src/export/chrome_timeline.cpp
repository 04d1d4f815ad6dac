// The Trace Event Format, which chrome://tracing, Perfetto and speedscope read.
#include <fmt/compile.h>

#include <array>
#include <utility>

#include "base/text/escaping.hpp"
#include "export/buffer.hpp"
#include "export/timeline.hpp"

namespace kernlap::exports {
namespace {

/// A time as microseconds. Readers multiply by 1,000 and cut, which must give the nanoseconds back.
class TimeText {
 public:
  explicit TimeText(std::int64_t ns) {
    const auto size = static_cast<std::uint64_t>(std::abs(ns));
    const bool falls_short = static_cast<double>(size) / 1000 * 1000 < static_cast<double>(size);
    char* end = text_.data() + (ns < 0 ? 1 : 0);
    // With a leading 1, the fraction keeps its zeros. The point then takes the place of that 1.
    char* point = fmt::format_to(end, FMT_COMPILE("{}"), size / 1000);
    end = fmt::format_to(point, FMT_COMPILE("{}01"), static_cast<unsigned>(1000 + (size % 1000)));
    *point = '.';
    size_ = static_cast<std::size_t>(end - text_.data()) - (falls_short ? 0 : 2);
  }
  [[nodiscard]] std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 32> text_{'-'};
  std::size_t size_;
};

class ChromeTimeline final : public Timeline {
 public:
  explicit ChromeTimeline(base::Output& output) : out_(output) {
    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
  }

  void finish() override {
    out_ << "\n]}\n";
    out_.flush();
  }

 private:
  Buffer& next_event() { return std::exchange(is_first_, false) ? out_ << "\n" : out_ << ",\n"; }

  void write_track(std::size_t index, const Track& track) override {
    places_.resize(std::max(places_.size(), index + 1));
    places_[index] = fmt::format(R"("pid":{},"tid":{},"ts":)", track.pid, track.tid);
    if (track.type == Track::Type::counter) {
      places_[index].insert(0, R"("name":)" + base::json_string(track.name) + ',');
      return;
    }
    next_event() << R"({"ph":"M","name":")"
                 << (track.type == Track::Type::process ? "process" : "thread") << R"(_name",)"
                 << places_[index] << R"(0,"args":{"name":)" << base::json_string(track.name)
                 << "}}";
  }

  std::string encode_look(const SliceLabel& look) override {
    std::string text = fmt::format(R"(,"name":{},"cat":"{}","args":{{)",
                                   base::json_string(look.name), look.category);
    for (const auto& [name, cell] : look.arguments) {
      const auto* number = std::get_if<std::int64_t>(&cell);
      text += fmt::format(R"({}"{}":{})", text.back() == '{' ? "" : ",", name,
                          number != nullptr ? std::to_string(*number)
                                            : base::json_string(std::get<std::string>(cell)));
    }
    return text;
  }

  void put_look(const Slice& slice, std::optional<double> value = {}) {
    const std::string& look = look_of(slice);
    out_ << look;
    std::string_view comma = look.back() == '{' ? "" : ",";
    if (value) {
      out_ << std::exchange(comma, ",") << R"("value":)" << *value;
    }
    if (slice.status != model::Status::timed) {
      out_ << comma << R"("status":")" << model::to_string(slice.status) << "\"";
    }
    out_ << "}}";
  }

  void begin_slice(const Slice& slice) override {
    const TimeText begin(slice.begin_ns);
    next_event() << R"({"ph":"X",)" << places_[slice.track] << begin.view() << R"(,"dur":)"
                 << TimeText(slice.end_ns - slice.begin_ns).view();
    put_look(slice);
    if (slice.flow != 0) {
      (slice.flow > 0 ? next_event() << R"({"ph":"s",)" : next_event() << R"({"ph":"f","bp":"e",)")
          << places_[slice.track] << begin.view() << R"(,"name":"launch","cat":"flow","id":)"
          << std::abs(slice.flow) << "}";
    }
  }

  void end_slice(const Slice& /*slice*/) override {}

  void write_instant(const Slice& slice, std::optional<double> value) override {
    next_event() << R"({"ph":"i","s":"t",)" << places_[slice.track]
                 << TimeText(slice.begin_ns).view();
    put_look(slice, value);
  }

  void write_counter(std::size_t track, std::int64_t time_ns, double value) override {
    next_event() << R"({"ph":"C",)" << places_[track] << TimeText(time_ns).view()
                 << R"(,"args":{"value":)" << value << "}}";
  }

  Buffer out_;
  bool is_first_ = true;
  std::vector<std::string> places_;  ///< by track
};

}  // namespace

std::unique_ptr<Exporter> chrome_exporter(base::Output& output) {
  return std::make_unique<ChromeTimeline>(output);
}

}  // namespace kernlap::exports
