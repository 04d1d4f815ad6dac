// A process that a test plays, record by record, and the events that the collector makes of it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collect/ring_decoder.hpp"
#include "record/calls_and_work.hpp"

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
    window_.update(*control_, assembler_.ticks);
    add_backend("first");
  }

  record::Id name(std::string_view text) { return define(record::DefinitionType::name, text); }
  template <class Definition>
  record::Id define(const Definition& definition) {
    return define(Definition::type,
                  {reinterpret_cast<const char*>(&definition), sizeof definition});
  }
  record::Id kernel(std::string_view text) {
    return define(record::Operation{.backend = backend, .name = name(text)});
  }
  record::Id copy(model::Direction direction, std::uint8_t flags = 0) {
    return define(
        record::Operation{model::Kind::transfer, direction, flags, backend, name("copy")});
  }

  /// Later records are written by this thread. The first one is 1.
  void switch_to_thread(std::int64_t tid) { tid_ = tid; }
  template <class Record>
  void write(const Record& record) {
    append(std::as_bytes(std::span(&record, 1)));
  }
  void name_thread(std::int64_t tid, std::string_view text) {
    write(record::ThreadRecord{
        record::header(record::Type::thread_name, sizeof(record::ThreadRecord), name(text)), tid});
  }
  void tick_record(record::Type type, record::Id id, std::int64_t at_ns) {
    write(record::TickRecord{record::header(type, sizeof(record::TickRecord), id), tick(at_ns)});
  }
  void value_record(record::Type type, record::Id id, std::int64_t at_ns, std::uint64_t value) {
    write(record::ValueRecord{record::header(type, sizeof(record::ValueRecord), id), tick(at_ns),
                              value});
  }
  void range_record(record::Type type, std::string_view text, std::int64_t begin_ns,
                    std::int64_t end_ns) {
    write(record::RangeRecord{record::header(type, sizeof(record::RangeRecord), name(text)),
                              tick(begin_ns), tick(end_ns)});
  }
  /// Returns the zone's token.
  std::uint32_t begin_zone(std::string_view text, std::int64_t at_ns,
                           record::ZoneStyle style = record::ZoneStyle::scoped) {
    write(record::ValueRecord{record::header(record::Type::zone_begin, sizeof(record::ValueRecord),
                                             name(text), static_cast<int>(style)),
                              tick(at_ns), next_token_});
    return next_token_++;
  }
  void end_zone(std::uint32_t token, std::int64_t at_ns) {
    tick_record(record::Type::zone_end, token, at_ns);
  }

  /// Later calls, work and dependencies are of a new back end, which has one device and one queue.
  void add_backend(std::string_view text) {
    backend = define(record::Backend{name(text), name("stream")});
    queue = define(record::Queue{
        .device = define(record::Device{.name = name("device"), .backend = backend})});
  }
  /// Writes any call of the present back end.
  void call(record::Call call) {
    call.backend = backend;
    std::array<std::uint64_t, 16> words{};
    record::put_call(reinterpret_cast<std::byte*>(words.data()), call);
    append(std::as_bytes(std::span(words)).first(record::call_record_bytes(call.sizes.size())));
  }
  /// A call whose work describes itself. It lasts 10 ns.
  void call(record::Id operation, model::CallId id, record::OwnedWork owns, std::int64_t at_ns,
            std::uint16_t flags = 0) {
    call({.operation = operation,
          .id = id,
          .begin = tick(at_ns),
          .end = tick(at_ns + 10),
          .owns = owns,
          .flags = flags});
  }
  /// Work that describes itself, on the host's clock unless `flags` say otherwise.
  void work(record::Id operation, model::CallId call, std::int64_t start_ns, std::int64_t end_ns,
            std::size_t size_count = 2, std::uint16_t flags = 0, bool failed = false) {
    const std::size_t bytes =
        sizeof(record::WorkRecord) + (8 * size_count) + sizeof(record::WorkPiece);
    write(record::WorkRecord{record::header(record::Type::work, bytes, operation,
                                            static_cast<std::uint32_t>(size_count) | flags),
                             backend, queue, tick(end_ns + 10), failed ? 1U : 0U});
    append(std::as_bytes(std::span(sizes).first(size_count)));
    const std::int64_t zero_ns =
        (flags & record::WorkRecord::device_clock) != 0 ? device_zero_ns : start_ns_;
    write(record::WorkPiece{call,
                            {.start_ns = static_cast<std::uint64_t>(zero_ns + start_ns),
                             .end_ns = static_cast<std::uint64_t>(zero_ns + end_ns)}});
  }
  /// A call that describes its work. Returns its id, for complete().
  model::CallId enqueue(record::Id operation, std::int64_t at_ns, std::size_t size_count = 2,
                        std::uint16_t flags = 0, std::int64_t call_ns = 10) {
    call({.operation = operation,
          .id = ++last_id,
          .begin = tick(at_ns),
          .end = tick(at_ns + call_ns),
          .owns = record::OwnedWork::as_described,
          .flags = flags,
          .queue = queue,
          .sizes = std::span(sizes).first(size_count)});
    return last_id;
  }
  /// The work of such a call, on the device's clock.
  void complete(model::CallId call, std::int64_t start_ns, std::int64_t end_ns,
                bool failed = false) {
    work(0, call, start_ns, end_ns, 0,
         record::WorkRecord::device_clock | record::WorkRecord::described_by_call, failed);
  }
  void dependency(model::DependencyKind kind, model::CallId waiter, model::CallId awaited,
                  std::int64_t at_ns) {
    write(record::DependencyRecord{
        record::header(record::Type::dependency, sizeof(record::DependencyRecord), backend,
                       static_cast<std::uint32_t>(kind)),
        tick(at_ns), waiter, awaited});
  }
  /// Pauses the recording, or resumes it.
  void switch_recording(std::int64_t at_ns) {
    control_->switch_ticks.at(control_->switches++) = tick(at_ns);
    window_.update(*control_, assembler_.ticks);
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
    process_.work.end_pass();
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
    process_.work.finish();
    process_.ranges.finish();
    send(true);
  }

  [[nodiscard]] Ticks tick(std::int64_t ns) const { return Ticks{start_ns_ + ns}; }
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
    paths.reserve(sorted.size());
    for (const auto& command : sorted) {
      paths.push_back(path_of(command.where));
    }
    return paths;
  }
  /// Each span as "outer/inner 10-20", with a "~" after it if it may overlap others.
  [[nodiscard]] std::vector<std::string> span_texts() const {
    std::vector<std::string> texts;
    texts.reserve(spans.size());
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
  std::vector<model::Dependency> dependencies;

  record::Id backend = 0;
  record::Id queue = 0;
  model::CallId last_id = 1000;  ///< that enqueue() gave

 private:
  static constexpr std::array<std::uint64_t, 2> sizes{64, 8};
  /// What a device's own clock reads at the run's start.
  static constexpr std::int64_t device_zero_ns = 7'000'000'000'000'000;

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
  void append(std::span<const std::byte> bytes) {
    std::vector<std::byte>& unread = rings_[tid_].unread;
    unread.insert(unread.end(), bytes.begin(), bytes.end());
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
    dependencies.insert(dependencies.end(), batch.dependencies.begin(), batch.dependencies.end());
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
  RecordingWindow window_{-model::time_limit_ns, model::time_limit_ns};
  ProcessState process_{assembler_, window_, {}};
  std::map<std::int64_t, Ring> rings_;
  std::int64_t tid_ = 1;
  record::Id definitions_ = 0;
  std::uint32_t next_token_ = 5 * record::token_block;
};

}  // namespace kernlap::collect::testing
