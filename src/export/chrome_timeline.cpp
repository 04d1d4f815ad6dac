// The Trace Event Format, which chrome://tracing, Perfetto and speedscope read.
//
// RapidJSON writes the members that many events share, which hold all of the user's text, once for
// each track and label. An event only joins those pieces and its numbers, because a trip through a
// JSON writer for each event would make the export much slower.
#include <fmt/compile.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <array>
#include <utility>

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

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer>;

void write_member(JsonWriter& writer, const char* key, std::string_view text) {
  writer.Key(key);
  writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

void write_member(JsonWriter& writer, const char* key, std::int64_t number) {
  writer.Key(key);
  writer.Int64(number);
}

/// The members that `write` adds to an object, without the object's braces.
std::string json_members(auto write) {
  rapidjson::StringBuffer text;
  JsonWriter writer(text);
  writer.StartObject();
  write(writer);
  return {text.GetString() + 1, text.GetSize() - 1};
}

std::string track_name_members(const Track& track) {
  return json_members([&](JsonWriter& writer) {
    write_member(writer, "name",
                 track.type == Track::Type::process ? "process_name" : "thread_name");
    writer.Key("args");
    writer.StartObject();
    write_member(writer, "name", track.name);
    writer.EndObject();
  });
}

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
  Buffer& next_event() {
    if (!std::exchange(is_first_, false)) {
      out_ << ",";
    }
    return out_ << "\n";
  }

  void write_track(std::size_t index, const Track& track) override {
    const bool is_counter = track.type == Track::Type::counter;
    places_.resize(std::max(places_.size(), index + 1));
    places_[index] = json_members([&](JsonWriter& writer) {
      if (is_counter) {
        write_member(writer, "name", track.name);
      }
      write_member(writer, "pid", track.pid);
      write_member(writer, "tid", track.tid);
    });
    places_[index] += R"(,"ts":)";
    if (!is_counter) {
      next_event() << R"({"ph":"M",)" << places_[index] << "0," << track_name_members(track) << "}";
    }
  }

  /// The object of the arguments is left open, so that an event can add its own.
  std::string encode_label(const SliceLabel& label) override {
    return ',' + json_members([&](JsonWriter& writer) {
             write_member(writer, "name", label.name);
             write_member(writer, "cat", label.category);
             writer.Key("args");
             writer.StartObject();
             for (const auto& [name, cell] : label.arguments) {
               if (const auto* number = std::get_if<std::int64_t>(&cell)) {
                 write_member(writer, name, *number);
               } else {
                 write_member(writer, name, std::get<std::string>(cell));
               }
             }
           });
  }

  void put_label(const Slice& slice, std::optional<double> value = {}) {
    const std::string& label = label_of(slice);
    out_ << label;
    std::string_view comma = label.back() == '{' ? "" : ",";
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
    put_label(slice);
    if (slice.flow == 0) {
      return;
    }
    if (slice.flow > 0) {
      next_event() << R"({"ph":"s",)";
    } else {
      next_event() << R"({"ph":"f","bp":"e",)";
    }
    out_ << places_[slice.track] << begin.view() << R"(,"name":"launch","cat":"flow","id":)"
         << std::abs(slice.flow) << "}";
  }

  void end_slice(const Slice& /*slice*/) override {}

  void write_instant(const Slice& slice, std::optional<double> value) override {
    next_event() << R"({"ph":"i","s":"t",)" << places_[slice.track]
                 << TimeText(slice.begin_ns).view();
    put_label(slice, value);
  }

  void write_counter(std::size_t track, std::int64_t time_ns, double value) override {
    next_event() << R"({"ph":"C",)" << places_[track] << TimeText(time_ns).view()
                 << R"(,"args":{"value":)" << value << "}}";
  }

  Buffer out_;
  bool is_first_ = true;
  std::vector<std::string> places_;  ///< for each track, its members up to the value of the time
};

}  // namespace

std::unique_ptr<Exporter> chrome_exporter(base::Output& output) {
  return std::make_unique<ChromeTimeline>(output);
}

}  // namespace kernlap::exports
