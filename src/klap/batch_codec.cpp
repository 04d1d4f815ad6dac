#include "klap/batch_codec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "klap/limits.hpp"
#include "klap/malformed.hpp"
#include "klap/site_fields.hpp"

namespace kernlap::klap {
namespace {

using Cells = std::vector<std::uint64_t>;

/// Scratch space for some columns of equal length.
class Grid {
 public:
  Grid(Cells& cells, std::size_t columns, std::size_t rows)
      : columns_(columns), rows_(rows), stride_(rows + 24) {  // columns must not share cache sets
    cells.resize(std::max(cells.size(), columns * stride_));
    cells_ = cells.data();
  }

  [[nodiscard]] std::uint64_t* operator[](std::size_t column) const {
    return cells_ + (column * stride_);
  }
  void write(ColumnWriter& writer) const {
    for (std::size_t column = 0; column < columns_; ++column) {
      writer.put_column({(*this)[column], rows_});
    }
  }
  void read(ColumnReader& reader) const {
    for (std::size_t column = 0; column < columns_; ++column) {
      reader.get_column({(*this)[column], rows_});
    }
  }

 private:
  std::uint64_t* cells_;
  std::size_t columns_;
  std::size_t rows_;
  std::size_t stride_;
};

// Times wrap as unsigned numbers, so `missing` needs no code of its own.
std::uint64_t delta(std::int64_t time, std::int64_t reference) {
  return zigzag(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(reference));
}

std::int64_t undelta(std::uint64_t coded, std::int64_t reference) {
  return static_cast<std::int64_t>(unzigzag(coded) + static_cast<std::uint64_t>(reference));
}

bool in_range(std::int64_t time) {
  return time >= -model::time_limit_ns && time <= model::time_limit_ns;
}

bool in_range_or_missing(std::int64_t time) {
  return in_range(time) || time == model::missing;
}

bool is_interval(std::int64_t begin, std::int64_t end) {
  return in_range(begin) && in_range(end) && begin <= end;
}

bool is_command(model::Kind kind) {
  return kind == model::Kind::kernel || kind == model::Kind::transfer;
}

/// An event's site and status share a column.
template <class Event>
std::uint64_t tag_of(const Event& event) {
  return (std::uint64_t{event.site} << 2) | static_cast<std::uint64_t>(event.status);
}

template <class Event>
void set_tag(Event& event, std::uint64_t tag, const std::vector<model::Site>& sites) {
  if (tag >> 2 >= sites.size() ||
      is_command(sites[tag >> 2].kind) != std::is_same_v<Event, model::Command>) {
    throw Malformed("an event has no site of its kind");
  }
  event.site = static_cast<std::uint32_t>(tag >> 2);
  event.status = static_cast<model::Status>(tag & 3);
}

void encode_sites(const std::vector<model::Site>& sites, Cells& cells, ColumnWriter& writer) {
  const Grid grid(cells, site_field_count, sites.size());
  for (std::size_t row = 0; row < sites.size(); ++row) {
    std::size_t column = 0;
    for_each_site_field(
        sites[row], [&](auto field) { grid[column++][row] = static_cast<std::uint64_t>(field); });
  }
  grid.write(writer);
}

void decode_sites(ColumnReader& reader, Cells& cells, std::vector<model::Site>& sites) {
  const Grid grid(cells, site_field_count, sites.size());
  grid.read(reader);
  for (std::size_t row = 0; row < sites.size(); ++row) {
    std::size_t column = 0;
    for_each_site_field(sites[row], [&]<class Field>(Field& field) {
      field = static_cast<Field>(grid[column++][row]);
    });
  }
}

// On an idle device a command is submitted and started soon after its own earlier stamps. In a deep
// queue it follows the command before it. Each batch says which is the nearer reference.
constexpr std::uint64_t submit_follows_previous = 1;
constexpr std::uint64_t start_follows_previous = 2;

std::uint64_t choose_references(const std::vector<model::Command>& commands) {
  const auto bits = [](std::int64_t time, std::int64_t reference) {
    return static_cast<std::int64_t>(std::bit_width(delta(time, reference)));
  };
  std::int64_t submit_gain = 0;
  std::int64_t start_gain = 0;
  constexpr std::size_t samples = 127;
  for (std::size_t row = 1; row < commands.size(); row += 1 + (commands.size() / samples)) {
    const model::Command& now = commands[row];
    const model::Command& before = commands[row - 1];
    submit_gain += bits(now.submit_ns, now.queued_ns) - bits(now.submit_ns, before.end_ns);
    start_gain += bits(now.start_ns, now.submit_ns) - bits(now.start_ns, before.end_ns);
  }
  return (submit_gain > 0 ? submit_follows_previous : 0) |
         (start_gain > 0 ? start_follows_previous : 0);
}

constexpr std::size_t command_columns = 7;

void encode_commands(const std::vector<model::Command>& commands, Cells& cells,
                     ColumnWriter& writer) {
  const std::uint64_t references = choose_references(commands);
  const bool submit_follows = (references & submit_follows_previous) != 0;
  const bool start_follows = (references & start_follows_previous) != 0;
  std::int64_t last_call_ns = commands.empty() ? 0 : commands.front().call_begin_ns;
  std::int64_t last_end_ns = last_call_ns;
  writer.put_number(references);
  writer.put_number(delta(last_call_ns, 0));
  const Grid grid(cells, command_columns, commands.size());
  std::size_t row = 0;
  for (const model::Command command : commands) {
    grid[0][row] = tag_of(command);
    grid[1][row] = delta(command.call_begin_ns, last_call_ns);
    grid[2][row] = delta(command.call_end_ns, command.call_begin_ns);
    grid[3][row] = delta(command.queued_ns, command.call_begin_ns);
    grid[4][row] = delta(command.submit_ns, submit_follows ? last_end_ns : command.queued_ns);
    grid[5][row] = delta(command.start_ns, start_follows ? last_end_ns : command.submit_ns);
    grid[6][row] = delta(command.end_ns, command.start_ns);
    last_call_ns = command.call_end_ns;
    last_end_ns = command.end_ns;
    ++row;
  }
  grid.write(writer);
}

bool is_sound(const model::Command& command) {
  // Nearly always it is timed, and every time is there and not negative: one test covers them all.
  const auto bits =
      static_cast<std::uint64_t>(command.call_begin_ns | command.call_end_ns | command.queued_ns |
                                 command.submit_ns | command.start_ns | command.end_ns);
  if (bits <= model::time_limit_ns && command.status == model::Status::timed) [[likely]] {
    return command.start_ns <= command.end_ns && command.call_begin_ns <= command.call_end_ns;
  }
  const bool run_is_sound =
      command.status == model::Status::timed
          ? is_interval(command.start_ns, command.end_ns)
          : command.start_ns == model::missing && command.end_ns == model::missing;
  const bool call_is_sound =
      is_interval(command.call_begin_ns, command.call_end_ns) ||
      (command.call_begin_ns == model::missing && command.call_end_ns == model::missing);
  return run_is_sound && call_is_sound && in_range_or_missing(command.queued_ns) &&
         in_range_or_missing(command.submit_ns);
}

void decode_commands(ColumnReader& reader, Cells& cells, model::Batch& batch) {
  const std::uint64_t references = reader.get_number();
  const bool submit_follows = (references & submit_follows_previous) != 0;
  const bool start_follows = (references & start_follows_previous) != 0;
  std::int64_t last_call_ns = undelta(reader.get_number(), 0);
  std::int64_t last_end_ns = last_call_ns;
  const Grid grid(cells, command_columns, batch.commands.size());
  grid.read(reader);
  std::size_t row = 0;
  for (model::Command& stored : batch.commands) {
    model::Command command;
    set_tag(command, grid[0][row], batch.sites);
    command.call_begin_ns = undelta(grid[1][row], last_call_ns);
    command.call_end_ns = undelta(grid[2][row], command.call_begin_ns);
    command.queued_ns = undelta(grid[3][row], command.call_begin_ns);
    command.submit_ns = undelta(grid[4][row], submit_follows ? last_end_ns : command.queued_ns);
    command.start_ns = undelta(grid[5][row], start_follows ? last_end_ns : command.submit_ns);
    command.end_ns = undelta(grid[6][row], command.start_ns);
    if (!is_sound(command)) {
      throw Malformed("a command's times contradict its status, or are out of range");
    }
    last_call_ns = command.call_end_ns;
    last_end_ns = command.end_ns;
    stored = command;
    ++row;
  }
}

constexpr std::size_t span_columns = 4;

void encode_spans(const std::vector<model::Span>& spans, Cells& cells, ColumnWriter& writer) {
  std::int64_t last_end_ns = spans.empty() ? 0 : spans.front().begin_ns;
  writer.put_number(delta(last_end_ns, 0));
  const Grid grid(cells, span_columns, spans.size());
  std::size_t row = 0;
  for (const model::Span span : spans) {
    grid[0][row] = tag_of(span);
    grid[1][row] = delta(span.begin_ns, last_end_ns);
    grid[2][row] = delta(span.end_ns, span.begin_ns);
    grid[3][row] = std::bit_cast<std::uint64_t>(span.value);
    last_end_ns = span.end_ns;
    ++row;
  }
  grid.write(writer);
}

void decode_spans(ColumnReader& reader, Cells& cells, model::Batch& batch) {
  std::int64_t last_end_ns = undelta(reader.get_number(), 0);
  const Grid grid(cells, span_columns, batch.spans.size());
  grid.read(reader);
  std::size_t row = 0;
  for (model::Span& span : batch.spans) {
    set_tag(span, grid[0][row], batch.sites);
    span.begin_ns = undelta(grid[1][row], last_end_ns);
    span.end_ns = undelta(grid[2][row], span.begin_ns);
    span.value = std::bit_cast<double>(grid[3][row]);
    const bool is_open = span.status == model::Status::unfinished;
    if (is_open ? !in_range(span.begin_ns) || span.end_ns != model::missing
                : !is_interval(span.begin_ns, span.end_ns)) {
      throw Malformed("a span's times contradict its status, or are out of range");
    }
    last_end_ns = span.end_ns;
    ++row;
  }
}

}  // namespace

const ColumnWriter& BatchCodec::encode(const model::Batch& batch) {
  writer_.clear();
  writer_.put_number(batch.sites.size());
  writer_.put_number(batch.commands.size());
  writer_.put_number(batch.spans.size());
  encode_sites(batch.sites, cells_, writer_);
  encode_commands(batch.commands, cells_, writer_);
  encode_spans(batch.spans, cells_, writer_);
  return writer_;
}

void BatchCodec::decode(std::string_view bytes, model::Batch& batch) {
  ColumnReader reader(bytes);
  const auto count = [&] {
    const std::uint64_t number = reader.get_number();
    if (number > max_batch_events) {
      throw Malformed(fmt::format("a batch is over the limit of {} events", max_batch_events));
    }
    return number;
  };
  batch.sites.resize(count());
  batch.commands.resize(count());
  batch.spans.resize(count());
  decode_sites(reader, cells_, batch.sites);
  decode_commands(reader, cells_, batch);
  decode_spans(reader, cells_, batch);
}

}  // namespace kernlap::klap
