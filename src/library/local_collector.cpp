#include "library/local_collector.hpp"

#include <algorithm>
#include <mutex>

#include "base/process.hpp"
#include "collect/collector_thread.hpp"
#include "kernlap/error.hpp"
#include "library/capture.hpp"
#include "library/tracing.hpp"
#include "record/writer.hpp"

namespace kernlap::library {

class OwnSegment final : public collect::SegmentSource {
 public:
  std::span<std::byte> next_block(std::size_t /*bytes*/) override {
    record::Block* block = record::runtime->block(index_++);
    return {reinterpret_cast<std::byte*>(block), block != nullptr ? block->bytes : 0};
  }
  [[nodiscard]] bool is_alive() const override { return true; }

 private:
  std::uint32_t index_ = 0;
};

class OwnRings final : public collect::Source {
 public:
  OwnRings() : control_(record::connect() ? record::runtime->attach_local() : nullptr) {
    if (control_ == nullptr) {
      throw Error(
          "cannot record: there is no room for shared memory, or the process has loaded another "
          "copy of kernlap");
    }
    control_->switches_read = control_->switches = 0;
    update_recording_flag();
    if (!base::has_agents) {
      record::warn("kernels_need_linux",
                   "Kernels are captured only on Linux. This recording has the program's zones, "
                   "timers and markers.");
    }
  }
  OwnRings(const OwnRings&) = delete;
  OwnRings& operator=(const OwnRings&) = delete;
  ~OwnRings() override {
    record::runtime->detach_local();
    update_recording_flag();
  }

  [[nodiscard]] record::Control& control() const override { return *control_; }
  [[nodiscard]] record::ReaderSlot reader() const override { return record::local_reader; }
  std::vector<std::unique_ptr<collect::SegmentSource>> new_segments() override {
    std::vector<std::unique_ptr<collect::SegmentSource>> segments;
    if (!std::exchange(was_found_, true)) {
      segments.push_back(std::make_unique<OwnSegment>());
    }
    return segments;
  }

 private:
  record::Control* control_;
  bool was_found_ = false;
};

class LocalCollector final : public model::Sink {
 public:
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    for (model::Sink* sink : sinks) {
      sink->on_batch(catalog, batch);
    }
  }
  void on_progress(const model::Catalog& catalog, const model::Progress& latest) override {
    progress = latest;
    for (model::Sink* sink : sinks) {
      sink->on_progress(catalog, latest);
    }
  }

  const void* owner = nullptr;  ///< the Current that it belongs to
  // These four are used only through `thread`, which comes last so that it is stopped first.
  OwnRings rings;
  std::vector<model::Sink*> sinks;
  model::Progress progress;
  collect::Collector collector{rings, collect::describe_run({base::process_name()}), {}, *this};
  collect::CollectorThread thread{collector};
};

namespace {

/// Never destroyed. A forked child gets a new one, as it has neither the thread nor the rings.
struct Current {
  std::mutex mutex;  ///< taken before a collector's
  std::shared_ptr<LocalCollector> collector;
};

Current*& current() {
  static Current* instance = [] {
    base::on_fork(nullptr, nullptr, [] { current() = new Current; });
    return new Current;
  }();
  return instance;
}

}  // namespace

Subscription::Subscription(model::Sink& sink) : sink_(sink) {
  // The headers do this before main, but older ones may do it after a global Recorder is made.
  set_up_capture_once();
  join();
  attach_agents(/*is_recording_already=*/false);
  // An agent may put off its start until it is flushed while something records. It may write to
  // the rings as it starts, so the collector's locks must be free.
  record::runtime->flush(record::no_ticks, record::no_ticks);
}

void Subscription::join() {
  const std::lock_guard outer(current()->mutex);
  if (!current()->collector) {
    current()->collector = std::make_shared<LocalCollector>();
    current()->collector->owner = current();
  }
  collector_ = current()->collector;
  exclusively([&] {
    collector_->thread.attempt([&] { collector_->collector.synchronize(); });
    collector_->sinks.push_back(&sink_);
    sink_.on_progress(collector_->collector.catalog(), collector_->progress);
  });
}

Subscription::~Subscription() {
  const std::lock_guard outer(current()->mutex);
  leave();
}

void Subscription::leave() {
  if (!collector_ || collector_->owner != current()) {
    return;
  }
  exclusively([&] {
    std::erase(collector_->sinks, &sink_);
    if (collector_->sinks.empty()) {
      current()->collector.reset();
    }
  });
  collector_.reset();
}

Moment Subscription::now() const {
  Moment moment;
  exclusively([&] {
    moment.tick = record::now();
    moment.ns = collector_->collector.to_ns(moment.tick);
    moment.pause_switches = collector_->rings.control().switches;
  });
  return moment;
}

bool Subscription::synchronize(Moment from, Moment to) const {
  attach_agents(/*is_recording_already=*/true);
  const bool is_any_captured = record::runtime->flush(from.tick, to.tick);
  for (const EarlyStart& start : early_starts()) {
    record::warn(start.code, start.message);
  }
  exclusively([&] {
    collector_->thread.attempt([&] { collector_->collector.synchronize(); });
    if (!collector_->thread.error().empty()) {
      throw Error("recording failed: " + collector_->thread.error());
    }
  });
  return is_any_captured;
}

void Subscription::exclusively(const std::function<void()>& use) const {
  if (collector_ && collector_->owner == current()) {
    collector_->thread.exclusively(use);
  }
}

void Subscription::finish() {
  synchronize();
  const std::lock_guard outer(current()->mutex);
  exclusively([&] {
    if (collector_->sinks.size() == 1) {
      collector_->collector.finish(std::nullopt, base::monotonic_ns());
      collector_->thread.fail("the recording has ended");
    } else {
      model::Progress last = collector_->progress;
      last.ended = true;
      sink_.on_progress(collector_->collector.catalog(), last);
    }
  });
  leave();
}

}  // namespace kernlap::library
