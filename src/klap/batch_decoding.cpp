#include <fmt/core.h>

#include <bit>
#include <type_traits>

#include "base/cache.hpp"
#include "klap/batch_codec.hpp"
#include "klap/batch_layout.hpp"
#include "klap/format_1_batch.hpp"
#include "klap/limits.hpp"
#include "klap/malformed.hpp"
#include "klap/message.hpp"
#include "model/kinds.hpp"
#include "model/times.hpp"

namespace kernlap::klap {

namespace message {

template <>
struct Fields<StoredBatch> {
  static constexpr std::string_view name = "Batch";
  static void list(auto& batch, auto field) {
    const auto columns = [&](std::uint32_t tag, auto& list) {
      for (auto& column : list) {
        field(tag++, column);
      }
    };
    field(batch_tag::site_count, batch.site_count);
    field(batch_tag::command_count, batch.command_count);
    field(batch_tag::span_count, batch.span_count);
    field(batch_tag::dependency_count, batch.dependency_count);
    field(batch_tag::command_references, batch.command_references);
    field(batch_tag::command_base_ns, batch.command_base_ns);
    field(batch_tag::command_base_id, batch.command_base_id);
    field(batch_tag::span_base_ns, batch.span_base_ns);
    columns(batch_tag::site_columns, batch.sites);
    columns(batch_tag::command_columns, batch.commands);
    columns(batch_tag::span_columns, batch.spans);
    columns(batch_tag::dependency_columns, batch.dependencies);
  }
};

/// A column is a field of bytes, and no message.
template <>
void decode(std::string_view bytes, StoredColumn& value, Omissions& /*omissions*/) {
  value = parse_column(bytes);
}

}  // namespace message

namespace {

Grid unpacked(std::span<const StoredColumn> columns, std::size_t rows,
              std::vector<std::uint64_t>& cells) {
  const Grid grid(cells, columns.size(), rows);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    columns[column].unpack(grid[column]);
  }
  return grid;
}

template <class Event>
void set_site_and_status(Event& event, std::uint64_t cell, const std::vector<model::Site>& sites) {
  const std::uint64_t index = cell >> status_bits;
  if (index >= sites.size()) {
    throw Malformed("an event has no site");
  }
  // A kind of a later release may be that of commands or of spans.
  const model::Kind kind = sites[index].kind;
  if (model::is_device_command(kind) != std::is_same_v<Event, model::Command> &&
      model::is_known(kind)) {
    throw Malformed("an event has no site of its kind");
  }
  event.site = static_cast<std::uint32_t>(index);
  event.status = static_cast<model::Status>(cell - (index << status_bits));
}

void decode_sites(const Grid& grid, std::vector<model::Site>& sites) {
  for (std::size_t row = 0; row < sites.size(); ++row) {
    for_each_site_field(sites[row], [&]<class Field>(std::uint32_t number, Field& field) {
      field = static_cast<Field>(grid[number - 1][row]);
    });
  }
}

void decode_commands(const Grid grid, const StoredBatch& stored, model::Batch& batch) {
  namespace column = command_column;
  const bool submit_follows = (stored.command_references & submit_follows_previous) != 0;
  const bool start_follows = (stored.command_references & start_follows_previous) != 0;
  std::int64_t last_call_ns = stored.command_base_ns;
  std::int64_t last_end_ns = last_call_ns;
  model::CallId last_id = stored.command_base_id;
  std::size_t row = 0;
  for (model::Command& decoded : batch.commands) {
    base::prefetch_for_writing(&decoded);
    model::Command command;
    set_site_and_status(command, grid[column::site_and_status][row], batch.sites);
    command.call_begin_ns = undelta(grid[column::call_begin][row], last_call_ns);
    command.call_end_ns = undelta(grid[column::call_end][row], command.call_begin_ns);
    command.queued_ns = undelta(grid[column::queued][row], command.call_begin_ns);
    command.submit_ns =
        undelta(grid[column::submit][row], submit_follows ? last_end_ns : command.queued_ns);
    command.start_ns =
        undelta(grid[column::start][row], start_follows ? last_end_ns : command.submit_ns);
    command.end_ns = undelta(grid[column::end][row], command.start_ns);
    command.id = undelta(grid[column::id][row], last_id);
    if (!model::is_sound(command)) {
      throw Malformed("a command's times contradict its status, or are out of range");
    }
    last_call_ns = command.call_end_ns;
    last_end_ns = command.end_ns;
    last_id = command.id;
    decoded = command;
    ++row;
  }
}

void decode_spans(const Grid grid, const StoredBatch& stored, model::Batch& batch) {
  namespace column = span_column;
  std::int64_t last_end_ns = stored.span_base_ns;
  std::size_t row = 0;
  for (model::Span& span : batch.spans) {
    set_site_and_status(span, grid[column::site_and_status][row], batch.sites);
    span.begin_ns = undelta(grid[column::begin][row], last_end_ns);
    span.end_ns = undelta(grid[column::end][row], span.begin_ns);
    span.value = std::bit_cast<double>(grid[column::value][row]);
    span.id = grid[column::id][row];
    if (!model::is_sound(span)) {
      throw Malformed("a span's times contradict its status, or are out of range");
    }
    last_end_ns = span.end_ns;
    ++row;
  }
}

void decode_dependencies(const Grid& grid, std::vector<model::Dependency>& dependencies) {
  namespace column = dependency_column;
  model::CallId last_waiter = 0;
  std::size_t row = 0;
  for (model::Dependency& dependency : dependencies) {
    dependency.kind = static_cast<model::DependencyKind>(grid[column::kind][row]);
    dependency.backend = static_cast<model::BackendId>(grid[column::backend][row]);
    dependency.process = static_cast<model::Id>(grid[column::process][row]);
    dependency.waiter = undelta(grid[column::waiter][row], last_waiter);
    dependency.awaited = undelta(grid[column::awaited][row], dependency.waiter);
    last_waiter = dependency.waiter;
    ++row;
  }
}

void unpack_batch(const StoredBatch& stored, std::vector<std::uint64_t>& cells,
                  model::Batch& batch) {
  if (std::max({stored.site_count, stored.command_count, stored.span_count,
                stored.dependency_count}) > max_batch_events) {
    throw Malformed(fmt::format("a batch is over the limit of {} events", max_batch_events));
  }
  batch.sites.resize(stored.site_count);
  batch.commands.resize(stored.command_count);
  batch.spans.resize(stored.span_count);
  batch.dependencies.resize(stored.dependency_count);
  decode_sites(unpacked(stored.sites, stored.site_count, cells), batch.sites);
  decode_commands(unpacked(stored.commands, stored.command_count, cells), stored, batch);
  decode_spans(unpacked(stored.spans, stored.span_count, cells), stored, batch);
  decode_dependencies(unpacked(stored.dependencies, stored.dependency_count, cells),
                      batch.dependencies);
}

}  // namespace

void BatchCodec::decode(std::string_view bytes, model::Batch& batch, Omissions& omissions) {
  StoredBatch stored;
  message::decode(bytes, stored, omissions);
  unpack_batch(stored, cells_, batch);
}

void BatchCodec::decode_format_1(std::string_view bytes, model::Batch& batch) {
  unpack_batch(parse_format_1_batch(bytes), cells_, batch);
}

}  // namespace kernlap::klap
