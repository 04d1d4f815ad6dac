#include "import/foreign/linker.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "import/foreign/cataloguer.hpp"
#include "import/foreign/health.hpp"
#include "import/foreign/names.hpp"
#include "import/foreign/open_ranges.hpp"
#include "import/foreign/stream_order.hpp"
#include "import/time_axis.hpp"
#include "model/builder.hpp"

namespace kernlap::imports {
namespace {

/// The work that one correlation id has on one stream.
struct OwnedWork {
  CallKey key = 0;
  std::uint32_t stream = 0;
  std::uint32_t count : 30 = 0;
  // These two count only in the first entry of a key.
  std::uint32_t has_call : 1 = 0;
  std::uint32_t was_launched : 1 = 0;
};

/// A call that the sweep has passed, and whose work is still to come.
struct PendingCall {
  GatheredEvent event;
  model::Id zone = 0;
  model::Id stack = 0;
  CallRole role = CallRole::other;
  std::uint32_t remaining_work = 0;
  bool has_had_work = false;
};

/// Whether the call returned only when the work was done, or nearly so.
bool call_waited_for(const PendingCall& call, const GatheredEvent& work, const WorkType& type) {
  const bool ended_in_call = work.end_ns <= call.event.end_ns;
  if (call.role == CallRole::synchronous_copy) {
    return ended_in_call || type.role == WorkRole::copy_to_device ||
           type.role == WorkRole::copy_to_host;
  }
  if ((type.flags & model::Site::pageable) == 0) {
    return false;
  }
  // The driver stages a small copy from pageable memory and returns. For a larger one, even an
  // "Async" call waits for the stream, which shows in that the copy begins during the call.
  constexpr std::uint64_t staged_bytes = 64 << 10;
  return type.role == WorkRole::copy_to_host ||
         (type.bytes > staged_bytes && work.begin_ns < call.event.end_ns);
}

class Linker {
 public:
  Linker(GatheredTrace& trace, model::Builder& builder)
      : trace_(trace),
        builder_(builder),
        cataloguer_(trace, builder),
        stacks_(trace.texts, builder),
        order_(trace, builder, cataloguer_.backend()),
        health_(trace),
        threads_(trace.threads.size()),
        call_roles_(trace.texts.size()) {
    for (const auto& [number, device] : trace.devices) {
      tick_ns_ = std::max(tick_ns_, device.resolution_ns);
    }
    has_stacks_ = std::ranges::any_of(trace.host_events, [&](const GatheredEvent& event) {
      const HostType& type = trace.host_types[event.type];
      return type.role == HostRole::frame || type.stack != 0;
    });
  }

  void sweep();
  [[nodiscard]] const Health& health() const { return health_; }

 private:
  struct ThreadState {
    OpenRanges open;
    GatheredEvent outer_call{.end_ns = model::missing};
    bool outer_call_waits = false;
  };

  /// The thread that runs a process's training loop, and its latest step.
  struct MainThread {
    std::uint32_t thread = 0;
    model::Id step_zone = 0;
    std::int64_t step_end_ns = model::missing;
  };

  void sort_events();
  void index_work();
  std::span<OwnedWork> work_of(CallKey key);
  [[nodiscard]] std::int64_t on_axis(std::int64_t time_ns) const {
    return shifted(time_ns, trace_.epoch_offset_ns.value_or(0));
  }
  CallRole role_of(Text name);
  model::Id stack_or_unknown(model::Id stack);

  model::Id zone_from_main_thread(const GatheredEvent& event, const HostType& type);
  void note_annotation(const GatheredEvent& event, const HostType& type, model::Id zone);
  void take_host_event(const GatheredEvent& event);
  void take_call(const GatheredEvent& event, const HostType& type, model::Site site);
  bool take_launch(const GatheredEvent& event, const HostType& type, const model::Site& site);
  void take_work(const GatheredEvent& work);
  void add_work(const GatheredEvent& work, PendingCall* call);
  void add_operator_of_work(Text name, const PendingCall* call, model::Site& site);

  GatheredTrace& trace_;
  model::Builder& builder_;
  Cataloguer cataloguer_;
  StackNamer stacks_;
  StreamOrder order_;
  Health health_;
  std::int64_t tick_ns_ = 1;
  bool has_stacks_ = false;
  std::vector<ThreadState> threads_;
  std::unordered_map<std::int64_t, MainThread> main_threads_;  ///< by pid
  std::vector<std::optional<CallRole>> call_roles_;            ///< by name
  std::vector<OwnedWork> owned_;                               ///< sorted by key
  std::unordered_map<CallKey, PendingCall> pending_;
  /// Work that starts before its call, as it does where clocks disagree.
  std::unordered_map<CallKey, std::vector<GatheredEvent>> early_work_;
};

void Linker::sort_events() {
  const auto encloses_or_precedes = [&](const GatheredEvent& left, const GatheredEvent& right) {
    if (left.begin_ns != right.begin_ns) {
      return left.begin_ns < right.begin_ns;
    }
    if (left.end_ns != right.end_ns) {
      return left.end_ns > right.end_ns;
    }
    const auto rank = [&](const GatheredEvent& event) {
      return std::tuple(trace_.host_types[event.type].role, event.correlation, event.type);
    };
    return rank(left) < rank(right);
  };
  std::sort(trace_.host_events.begin(), trace_.host_events.end(), encloses_or_precedes);
  std::sort(trace_.work.begin(), trace_.work.end(), [](const auto& left, const auto& right) {
    return std::tie(left.begin_ns, left.end_ns, left.correlation, left.type) <
           std::tie(right.begin_ns, right.end_ns, right.correlation, right.type);
  });
}

void Linker::index_work() {
  owned_.reserve(trace_.work.size());
  for (const GatheredEvent& work : trace_.work) {
    if (work.correlation != 0) {
      const std::uint32_t stream = trace_.work_types[work.type].stream;
      owned_.push_back({call_key(trace_.streams[stream].scope, work.correlation), stream, 1});
    }
  }
  const auto place_of = [](const OwnedWork& work) { return std::pair(work.key, work.stream); };
  std::ranges::sort(owned_, {}, place_of);
  std::size_t kept = 0;
  for (const OwnedWork& work : owned_) {
    if (kept != 0 && place_of(owned_[kept - 1]) == place_of(work)) {
      ++owned_[kept - 1].count;
    } else {
      owned_[kept++] = work;
    }
  }
  owned_.resize(kept);
  for (const GatheredEvent& event : trace_.host_events) {
    if (const HostType& type = trace_.host_types[event.type]; type.role == HostRole::call) {
      if (const std::span owned = work_of(call_key(type.scope, event.correlation));
          !owned.empty()) {
        owned.front().has_call = 1;
      }
    }
  }
}

std::span<OwnedWork> Linker::work_of(CallKey key) {
  const auto found = std::ranges::equal_range(owned_, key, {}, &OwnedWork::key);
  return {found.begin(), found.end()};
}

CallRole Linker::role_of(Text name) {
  if (!call_roles_[name]) {
    call_roles_[name] = role_of_call(trace_.texts[name]);
  }
  return *call_roles_[name];
}

/// The analysis takes an event without a stack for one that sampling passed over, and credits it to
/// its neighbours' call sites. These profilers do not sample, so such an event came from elsewhere.
model::Id Linker::stack_or_unknown(model::Id stack) {
  if (stack != 0 || !has_stacks_) {
    return stack;
  }
  return builder_.stack(0, {.function = builder_.name("(unknown)"), .is_library = true});
}

void Linker::sweep() {
  sort_events();
  index_work();
  std::deque<GatheredEvent>& host = trace_.host_events;
  std::deque<GatheredEvent>& work = trace_.work;
  // Events are freed as they are passed on, so that the analysis can use their memory.
  while (!host.empty() || !work.empty()) {
    if (work.empty() || (!host.empty() && host.front().begin_ns <= work.front().begin_ns)) {
      take_host_event(host.front());
      host.pop_front();
    } else {
      take_work(work.front());
      work.pop_front();
    }
  }
}

/// For an event that nothing on its own thread encloses. PyTorch runs a backward pass on a thread
/// of its own while the main thread waits, so that pass belongs to the range in which it waits.
/// Whatever else happens during a step belongs to the step.
model::Id Linker::zone_from_main_thread(const GatheredEvent& event, const HostType& type) {
  const auto found = main_threads_.find(trace_.threads[type.thread].pid);
  const std::string_view name = trace_.texts[type.name];
  if (found == main_threads_.end() || found->second.thread == type.thread || is_step(name)) {
    return 0;
  }
  const MainThread& main_thread = found->second;
  if (type.role == HostRole::framework_operator && is_of_backward_pass(name)) {
    return threads_[main_thread.thread].open.zone_at(event.begin_ns);
  }
  return event.begin_ns < main_thread.step_end_ns ? main_thread.step_zone : 0;
}

void Linker::note_annotation(const GatheredEvent& event, const HostType& type, model::Id zone) {
  const HostThread& thread = trace_.threads[type.thread];
  if (is_step(trace_.texts[type.name])) {
    main_threads_[thread.pid] = {type.thread, zone, event.end_ns};
  } else if (thread.tid == thread.pid) {
    main_threads_.try_emplace(thread.pid, MainThread{.thread = type.thread});
  }
}

void Linker::take_host_event(const GatheredEvent& event) {
  const HostType& type = trace_.host_types[event.type];
  OpenRanges& open = threads_[type.thread].open;
  if (type.role != HostRole::unnested_range) {
    open.advance_to(event, tick_ns_);
  }
  if (type.role == HostRole::frame) {
    open.open_frame(event.end_ns, type.name);
    return;
  }
  model::Site site = cataloguer_.site_of(type);
  if (type.role != HostRole::unnested_range) {
    site.zone = open.zone() != 0 ? open.zone() : zone_from_main_thread(event, type);
  }
  if (site.kind == model::Kind::call) {
    take_call(event, type, site);
    return;
  }
  if (site.kind == model::Kind::range) {
    site.flags |= site.zone != 0 && open.zone() == 0 ? model::Site::beside_parent : 0;
    site.zone = builder_.zone(site.zone, trace_.texts[type.name]);
    if (type.role != HostRole::unnested_range) {
      open.open_range(event.end_ns, site.zone, type.stack);
    }
    if (type.role == HostRole::annotation) {
      note_annotation(event, type, site.zone);
    }
  }
  builder_.add_span(site, on_axis(event.begin_ns), on_axis(event.end_ns));
}

void Linker::take_call(const GatheredEvent& event, const HostType& type, model::Site site) {
  model::Span span{.begin_ns = on_axis(event.begin_ns),
                   .end_ns = on_axis(event.end_ns),
                   .value = static_cast<double>(type.bytes)};
  if (type.role == HostRole::allocation) {
    builder_.add_span(site, span);
    return;
  }
  ThreadState& thread = threads_[type.thread];
  const CallRole role = role_of(type.name);
  // A runtime's call may be recorded together with the driver's call that does its work.
  const bool is_nested = event.begin_ns < thread.outer_call.end_ns &&
                         event.end_ns <= thread.outer_call.end_ns && event.begin_ns != event.end_ns;
  const bool repeats_outer_call =
      is_nested &&
      ((event.correlation != 0 && event.correlation == thread.outer_call.correlation) ||
       (is_wait(role) && thread.outer_call_waits));
  if (!is_nested) {
    thread.outer_call = event;
    thread.outer_call_waits = is_wait(role);
  }
  if (take_launch(event, type, site) || repeats_outer_call) {
    return;
  }
  const StreamOrder::Call call{type.scope, event.correlation, cataloguer_.process_of(type.scope)};
  span.id = order_.note_call(call, role) ? event.correlation : 0;
  if (is_wait(role) || role == CallRole::build) {
    site.kind = is_wait(role) ? model::Kind::wait : model::Kind::build;
  }
  if (site.kind != model::Kind::call || type.bytes != 0 || role == CallRole::synchronous_copy) {
    site.stack = stack_or_unknown(thread.open.stack(stacks_));
  }
  builder_.add_span(site, span);
}

/// Returns false if the call owns no work. Otherwise its commands will stand for it.
bool Linker::take_launch(const GatheredEvent& event, const HostType& type,
                         const model::Site& site) {
  const CallKey key = call_key(type.scope, event.correlation);
  const std::span<OwnedWork> owned = work_of(key);
  if (owned.empty() || owned.front().was_launched != 0) {
    return false;
  }
  owned.front().was_launched = 1;
  PendingCall call{.event = event,
                   .zone = site.zone,
                   .stack = threads_[type.thread].open.stack(stacks_),
                   .role = role_of(type.name)};
  for (const OwnedWork& on_stream : owned) {
    call.remaining_work += on_stream.count;
    order_.note_command({type.scope, event.correlation, cataloguer_.process_of(type.scope)},
                        on_stream.stream);
  }
  if (const auto early = early_work_.extract(key)) {
    for (const GatheredEvent& work : early.mapped()) {
      add_work(work, &call);
    }
  }
  if (call.remaining_work != 0) {
    pending_.emplace(key, call);
  }
  return true;
}

void Linker::take_work(const GatheredEvent& work) {
  const Scope scope = trace_.streams[trace_.work_types[work.type].stream].scope;
  const CallKey key = call_key(scope, work.correlation);
  if (const auto call = pending_.find(key); call != pending_.end()) {
    add_work(work, &call->second);
    if (call->second.remaining_work == 0) {
      pending_.erase(call);
    }
  } else if (const std::span owned = work_of(key); !owned.empty() && owned.front().has_call != 0) {
    early_work_[key].push_back(work);
  } else {
    add_work(work, nullptr);
  }
}

/// Gives the operator a range around the launch, as it has in the traces of other frameworks.
void Linker::add_operator_of_work(Text name, const PendingCall* call, model::Site& site) {
  model::Site range =
      builder_.span_site(model::Kind::range, trace_.texts[name], site.thread, site.zone);
  range.flags = model::Site::framework_operator;
  site.zone = range.zone;
  if (call != nullptr) {
    const std::int64_t begin_ns = call->has_had_work ? call->event.end_ns : call->event.begin_ns;
    builder_.add_span(range, on_axis(begin_ns), on_axis(call->event.end_ns));
  }
}

void Linker::add_work(const GatheredEvent& work, PendingCall* call) {
  const WorkType& type = trace_.work_types[work.type];
  model::Site site = cataloguer_.site_of(type);
  model::Command command{.status = model::Status::suspect, .id = work.correlation};
  if (is_measured(work)) {
    command.status = model::Status::timed;
    command.start_ns = on_axis(work.begin_ns);
    command.end_ns = on_axis(work.end_ns);
  }
  if (call != nullptr) {
    const HostType& call_type = trace_.host_types[call->event.type];
    command.call_begin_ns = on_axis(call->event.begin_ns);
    command.call_end_ns = on_axis(call->event.end_ns);
    site.call = cataloguer_.name(call_type.name);
    site.thread = cataloguer_.thread(call_type.thread);
    site.zone = call->zone;
    site.stack = call->stack;
    site.flags |= (call->role == CallRole::graph_launch ? model::Site::replay : 0) |
                  (call->has_had_work ? model::Site::shares_call : 0) |
                  (call_waited_for(*call, work, type) ? model::Site::blocking : 0);
    if (type.role == WorkRole::kernel) {
      cataloguer_.apply_launch(call_type.launch, site);
    }
  }
  site.stack = stack_or_unknown(site.stack);
  if (type.operator_name != 0) {
    add_operator_of_work(static_cast<Text>(type.operator_name), call, site);
  }
  health_.note_work(work, type, call != nullptr ? call->event.begin_ns : model::missing);
  builder_.add_command(site, command);
  if (call != nullptr) {
    call->has_had_work = true;
    --call->remaining_work;
  }
}

}  // namespace

void deliver(GatheredTrace& trace, const std::string& path, Receiver& receiver) {
  const model::Run run = trace.described_run();
  if (!receiver.wanted_window(run)) {
    return;
  }
  model::Builder builder(run, receiver);
  Linker linker(trace, builder);
  linker.sweep();
  receiver.on_file_facts(
      {.complete = !trace.losses.is_cut, .notices = linker.health().warnings(path)});
  builder.finish(
      {.dropped_kernels = trace.losses.kernels, .dropped_others = trace.losses.other_events});
}

}  // namespace kernlap::imports
