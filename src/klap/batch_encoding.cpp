#include <algorithm>
#include <bit>

#include "klap/batch_codec.hpp"
#include "klap/batch_layout.hpp"
#include "model/kinds.hpp"

namespace kernlap::klap {
namespace {

std::uint64_t site_and_status_of(const auto& event) {
  return (std::uint64_t{event.site} << status_bits) | static_cast<std::uint64_t>(event.status);
}

/// Writes the grid's first `count` columns.
void put_columns(const Grid& grid, std::uint32_t first_tag, std::uint32_t count,
                 ColumnWriter& writer) {
  for (std::uint32_t column = 0; column < count; ++column) {
    writer.put_column(first_tag + column, grid[column]);
  }
}

void encode_sites(const std::vector<model::Site>& sites, std::vector<std::uint64_t>& cells,
                  ColumnWriter& writer) {
  const Grid grid(cells, site_field_count, sites.size());
  for (std::size_t row = 0; row < sites.size(); ++row) {
    for_each_site_field(sites[row], [&](std::uint32_t number, auto field) {
      grid[number - 1][row] = static_cast<std::uint64_t>(field);
    });
  }
  put_columns(grid, batch_tag::site_columns, site_field_count, writer);
}

/// Tries both references for the submit and start times on a sample of the commands.
std::uint64_t choose_references(const std::vector<model::Command>& commands) {
  const auto bits = [](std::int64_t time_ns, std::int64_t reference_ns) {
    return static_cast<std::int64_t>(std::bit_width(delta(time_ns, reference_ns)));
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

model::Extent encode_commands(const std::vector<model::Command>& commands,
                              std::vector<std::uint64_t>& cells, ColumnWriter& writer) {
  namespace column = command_column;
  if (commands.empty()) {
    return {};
  }
  const std::uint64_t references = choose_references(commands);
  const bool submit_follows = (references & submit_follows_previous) != 0;
  const bool start_follows = (references & start_follows_previous) != 0;
  std::int64_t last_call_ns = commands.front().call_begin_ns;
  std::int64_t last_end_ns = last_call_ns;
  // The base lies one step before the first id, so ids that rise evenly make a constant column.
  const model::CallId id_step = commands.size() > 1 ? commands[1].id - commands[0].id : 0;
  model::CallId last_id = commands.front().id - id_step;
  writer.put_number(batch_tag::command_references, references);
  writer.put_number(batch_tag::command_base_ns, protozero::encode_zigzag64(last_call_ns));
  writer.put_number(batch_tag::command_base_id, last_id);

  const Grid grid(cells, column::count, commands.size());
  model::Extent extent;
  std::size_t row = 0;
  for (const model::Command command : commands) {
    extent.add(command);
    grid[column::site_and_status][row] = site_and_status_of(command);
    grid[column::call_begin][row] = delta(command.call_begin_ns, last_call_ns);
    grid[column::call_end][row] = delta(command.call_end_ns, command.call_begin_ns);
    grid[column::queued][row] = delta(command.queued_ns, command.call_begin_ns);
    grid[column::submit][row] =
        delta(command.submit_ns, submit_follows ? last_end_ns : command.queued_ns);
    grid[column::start][row] =
        delta(command.start_ns, start_follows ? last_end_ns : command.submit_ns);
    grid[column::end][row] = delta(command.end_ns, command.start_ns);
    grid[column::id][row] = delta(command.id, last_id);
    last_call_ns = command.call_end_ns;
    last_end_ns = command.end_ns;
    last_id = command.id;
    ++row;
  }
  put_columns(grid, batch_tag::command_columns, column::count, writer);
  return extent;
}

model::Extent encode_spans(const std::vector<model::Span>& spans, std::vector<std::uint64_t>& cells,
                           ColumnWriter& writer) {
  namespace column = span_column;
  if (spans.empty()) {
    return {};
  }
  std::int64_t last_end_ns = spans.front().begin_ns;
  writer.put_number(batch_tag::span_base_ns, protozero::encode_zigzag64(last_end_ns));

  const Grid grid(cells, column::count, spans.size());
  std::uint64_t values_and_ids = 0;
  model::Extent extent;
  std::size_t row = 0;
  for (const model::Span span : spans) {
    extent.add(span);
    grid[column::site_and_status][row] = site_and_status_of(span);
    grid[column::begin][row] = delta(span.begin_ns, last_end_ns);
    grid[column::end][row] = delta(span.end_ns, span.begin_ns);
    values_and_ids |= std::bit_cast<std::uint64_t>(span.value) | span.id;
    last_end_ns = span.end_ns;
    ++row;
  }
  // Zones have neither a value nor an id, and they are the spans that come fastest.
  if (values_and_ids == 0) {
    put_columns(grid, batch_tag::span_columns, column::value, writer);
    return extent;
  }
  for (row = 0; row < spans.size(); ++row) {
    grid[column::value][row] = std::bit_cast<std::uint64_t>(spans[row].value);
    // Most spans have no id, so a difference from the one before would be no smaller.
    grid[column::id][row] = spans[row].id;
  }
  put_columns(grid, batch_tag::span_columns, column::count, writer);
  return extent;
}

void encode_dependencies(const std::vector<model::Dependency>& dependencies,
                         std::vector<std::uint64_t>& cells, ColumnWriter& writer) {
  namespace column = dependency_column;
  const Grid grid(cells, column::count, dependencies.size());
  model::CallId last_waiter = 0;
  std::size_t row = 0;
  for (const model::Dependency dependency : dependencies) {
    grid[column::kind][row] = static_cast<std::uint64_t>(dependency.kind);
    grid[column::backend][row] = dependency.backend;
    grid[column::process][row] = dependency.process;
    grid[column::waiter][row] = delta(dependency.waiter, last_waiter);
    grid[column::awaited][row] = delta(dependency.awaited, dependency.waiter);
    last_waiter = dependency.waiter;
    ++row;
  }
  put_columns(grid, batch_tag::dependency_columns, column::count, writer);
}

}  // namespace

const ColumnWriter& BatchCodec::encode(const model::Batch& batch) {
  writer_.clear();
  writer_.put_number(batch_tag::site_count, batch.sites.size());
  writer_.put_number(batch_tag::command_count, batch.commands.size());
  writer_.put_number(batch_tag::span_count, batch.spans.size());
  writer_.put_number(batch_tag::dependency_count, batch.dependencies.size());
  encode_sites(batch.sites, cells_, writer_);
  extent_ = encode_commands(batch.commands, cells_, writer_);
  extent_.merge(encode_spans(batch.spans, cells_, writer_));
  extent_.marks_omissions = std::ranges::any_of(batch.sites, model::marks_an_omission);
  encode_dependencies(batch.dependencies, cells_, writer_);
  return writer_;
}

}  // namespace kernlap::klap
