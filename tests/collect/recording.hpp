// A process that a test plays, record by record, and the events that the collector makes of it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collect/ring_decoder.hpp"

namespace kernlap::collect::testing {

/// A command or a span, with its site.
template <class Event>
struct Sited : Event {
  model::Site where;
};

/// A test gives its times in nanoseconds since the run's start, and reads them back as such.
class Recording final : public model::Sink {
 public:
  explicit Recording(model::Selection selection = {})
      : assembler_({.start_ns = start_ns_}, std::move(selection), base::TickSource::monotonic,
                   *this) {
    gate_.update(*control_, assembler_.ticks);
    backend_ = define(record::Backend{name("cuda"), name("stream")});
    const record::Id device = define(record::Device{.name = name("device"), .backend = backend_});
    queue_ = define(record::Queue{.device = device});
  }

  record::Id name(std::string_view text) { return define(record::DefinitionType::name, text); }
  template <class Definition>
  record::Id define(const Definition& definition) {
    return define(Definition::type,
                  {reinterpret_cast<const char*>(&definition), sizeof definition});
  }
  record::Id kernel(std::string_view text) {
    return define(record::Operation{.backend = backend_, .name = name(text)});
  }
  record::Id copy(model::Direction direction, std::uint8_t flags = 0) {
    return define(
        record::Operation{model::Kind::transfer, direction, flags, backend_, name("copy")});
  }

  /// Later records are written by this thread. The first one is 1.
  void switch_to_thread(std::int64_t tid) { tid_ = tid; }
  template <class Record>
  void write(const Record& record) {
    const auto bytes = std::as_bytes(std::span(&record, 1)).first(record.header.words * 8);
    Ring& ring = rings_[tid_];
    ring.unread.insert(ring.unread.end(), bytes.begin(), bytes.end());
  }
  void mark(record::Type type, record::Id id, std::uint32_t detail, std::int64_t value) {
    write(record::Mark{record::header(type, sizeof(record::Mark), id, detail), value});
  }
  void sample(record::Type type, record::Id id, std::int64_t at_ns, std::uint64_t value) {
    write(record::Sample{record::header(type, sizeof(record::Sample), id), tick(at_ns), value});
  }
  void interval(record::Type type, record::Id id, std::uint32_t detail, std::int64_t begin_ns,
                std::int64_t end_ns) {
    write(record::Interval{record::header(type, sizeof(record::Interval), id, detail),
                           tick(begin_ns), tick(end_ns)});
  }
  /// Returns the zone's token.
  std::uint32_t begin_zone(std::string_view text, std::int64_t at_ns,
                           record::ZoneStyle style = record::ZoneStyle::scoped) {
    write(record::Sample{record::header(record::Type::zone_begin, sizeof(record::Sample),
                                        name(text), static_cast<int>(style)),
                         tick(at_ns), next_token_});
    return next_token_++;
  }
  void end_zone(std::uint32_t token, std::int64_t at_ns) {
    mark(record::Type::zone_end, token, 0, tick(at_ns));
  }
  /// The call lasts 10 ns.
  void issue(record::Id operation, std::uint32_t correlation, std::uint16_t flags,
             std::int64_t at_ns) {
    write(
        record::Issue{record::header(record::Type::issue, sizeof(record::Issue), operation, flags),
                      correlation, tick(at_ns), tick(at_ns + 10)});
  }
  void activity(record::Id operation, std::uint32_t correlation, std::int64_t start_ns,
                std::int64_t end_ns, std::size_t size_count = 2) {
    write(record::Activity{
        record::header(record::Type::activity, offsetof(record::Activity, sizes) + (8 * size_count),
                       operation),
        queue_,
        correlation,
        stamps(start_ns, end_ns),
        {64, 8}});
  }
  /// Returns the command's number, for complete().
  std::uint32_t enqueue(record::Id operation, std::int64_t at_ns, std::size_t size_count = 2,
                        std::uint16_t flags = 0, std::int64_t call_ns = 10) {
    write(record::Enqueue{
        record::header(record::Type::enqueue, offsetof(record::Enqueue, sizes) + (8 * size_count),
                       operation, flags),
        queue_,
        ++sequence_,
        tick(at_ns),
        tick(at_ns + call_ns),
        {64, 8}});
    return sequence_;
  }
  void complete(std::uint32_t sequence, std::int64_t start_ns, std::int64_t end_ns,
                bool failed = false) {
    constexpr std::size_t bytes =
        offsetof(record::Completions, entries) + sizeof(record::Completion);
    write(record::Completions{record::header(record::Type::completions, bytes, failed ? 1 : 0),
                              tick(end_ns + 10),
                              0,
                              {{{queue_, sequence, stamps(start_ns, end_ns)}}}});
  }

  /// A kernel that is enqueued at this time, and runs soon after.
  void launch(std::int64_t at_ns) {
    complete(enqueue(kernel("spin"), at_ns), at_ns + 20, at_ns + 30);
  }

  /// One pass of the collector: it reads the rings in the order of their threads' ids.
  void collect() {
    for (auto& [tid, ring] : rings_) {
      if (!ring.decoder) {
        ring.decoder = std::make_unique<RingDecoder>(process_, tid);
      }
      ASSERT_EQ(ring.decoder->look_ahead(ring.unread), ring.unread.size());
    }
    for (auto& [tid, ring] : rings_) {
      for (std::span<const std::byte> rest = ring.unread; !rest.empty();) {
        const std::size_t read_bytes = ring.decoder->decode(rest);
        ASSERT_NE(read_bytes, 0);
        rest = rest.subspan(read_bytes);
      }
      ring.unread.clear();
    }
    process_.commands.end_pass();
    process_.activities.end_pass();
    process_.ranges.end_pass();
    send(false);
  }
  /// The process ends.
  void finish() {
    collect();
    collect();
    for (auto& [tid, ring] : rings_) {
      ring.decoder->end_thread();
    }
    process_.commands.finish();
    process_.activities.finish();
    process_.ranges.finish();
    send(true);
  }

  [[nodiscard]] std::int64_t tick(std::int64_t ns) const { return start_ns_ + ns; }
  [[nodiscard]] const model::Catalog& catalog() const { return assembler_.catalog.catalog; }
  [[nodiscard]] const model::Progress& progress() const { return assembler_.progress; }
  [[nodiscard]] std::string path_of(const model::Site& site) const {
    return model::zone_path(catalog(), site.zone);
  }
  /// The zone of each command, in the order of their calls.
  [[nodiscard]] std::vector<std::string> command_paths() const {
    auto sorted = commands;
    std::ranges::stable_sort(sorted, {}, &model::Command::call_begin_ns);
    std::vector<std::string> paths;
    for (const auto& command : sorted) {
      paths.push_back(path_of(command.where));
    }
    return paths;
  }
  /// Each span as "outer/inner 10-20", with a "~" after it if it may overlap others.
  [[nodiscard]] std::vector<std::string> span_texts() const {
    std::vector<std::string> texts;
    for (const auto& span : spans) {
      texts.push_back(path_of(span.where) + " " + std::to_string(span.begin_ns) + "-" +
                      (span.end_ns != model::missing ? std::to_string(span.end_ns) : "") +
                      ((span.where.flags & model::Site::unnested) != 0 ? "~" : ""));
    }
    return texts;
  }
  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> codes;
    for (const model::Notice& notice : progress().notices) {
      codes.push_back(notice.code);
    }
    return codes;
  }

  std::vector<Sited<model::Command>> commands;
  std::vector<Sited<model::Span>> spans;

 private:
  struct Ring {
    std::unique_ptr<RingDecoder> decoder;
    std::vector<std::byte> unread;
  };

  record::Id define(record::DefinitionType type, std::string_view content) {
    const record::DefinitionHeader header{type, static_cast<std::uint32_t>(content.size())};
    std::string entry(reinterpret_cast<const char*>(&header), sizeof header);
    entry.append(content).resize(sizeof header + ((content.size() + 7) / 8 * 8));
    EXPECT_TRUE(process_.definitions.read(std::as_bytes(std::span(entry))));
    return ++definitions_;
  }
  [[nodiscard]] record::Stamps stamps(std::int64_t start_ns, std::int64_t end_ns) const {
    return {0, 0, static_cast<std::uint64_t>(tick(start_ns)),
            static_cast<std::uint64_t>(tick(end_ns))};
  }
  void send(bool all) {
    assembler_.send_batch(all);
    assembler_.send_progress();
  }
  void make_relative(std::initializer_list<std::int64_t*> times) const {
    for (std::int64_t* time : times) {
      *time = *time == model::missing ? *time : *time - start_ns_;
    }
  }
  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& batch) override {
    for (model::Command it : batch.commands) {
      make_relative({&it.call_begin_ns, &it.call_end_ns, &it.start_ns, &it.end_ns});
      commands.push_back({it, batch.sites[it.site]});
    }
    for (model::Span it : batch.spans) {
      make_relative({&it.begin_ns, &it.end_ns});
      spans.push_back({it, batch.sites[it.site]});
    }
  }
  void on_progress(const model::Catalog& /*catalog*/,
                   const model::Progress& /*progress*/) override {}

  /// A second ago, since the collector takes no event to lie in the future.
  std::int64_t start_ns_ = base::monotonic_ns() - 1'000'000'000;
  Assembler assembler_;
  std::unique_ptr<record::Control> control_ = std::make_unique<record::Control>();
  RecordingWindow gate_{-model::time_limit_ns, model::time_limit_ns};
  ProcessState process_{assembler_, gate_, {}};
  std::map<std::int64_t, Ring> rings_;
  std::int64_t tid_ = 1;
  record::Id definitions_ = 0;
  record::Id backend_ = 0;
  record::Id queue_ = 0;
  std::uint32_t sequence_ = 0;
  std::uint32_t next_token_ = 5 * record::token_block;
};

}  // namespace kernlap::collect::testing
