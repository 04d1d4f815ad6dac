// What a reader gathers from another profiler's file, before anything is joined. Such files are in
// no order, so every event is kept until the end. It takes only 24 bytes, because all that similar
// events share stands once, in a table of their types.
//
// A reader only fills a GatheredTrace. `deliver` in linker.hpp then makes a run of the model of it,
// in the same way for every format.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "import/foreign/interner.hpp"
#include "model/catalog.hpp"
#include "model/progress.hpp"

namespace kernlap::imports {

/// Correlation ids are unique within a scope, which is usually a process.
using Scope = std::uint32_t;

/// Names a host call and the work that it caused. CUPTI's ids have 32 bits, and others count up
/// from 1, so more bits would tell no more calls apart. 0 means none.
using Correlation = std::uint32_t;

using CallKey = std::uint64_t;
constexpr CallKey call_key(Scope scope, Correlation correlation) {
  return CallKey{scope} << 32 | correlation;
}

struct GatheredEvent {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t type = 0;  ///< an index into `host_types` or `work_types`
  Correlation correlation = 0;
};

struct HostThread {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
};

struct Stream {
  Scope scope = 0;
  std::uint32_t device = 0;  ///< a key of `devices`
  std::uint64_t number_from_1 = 0;
};

/// The sizes and resources of a kernel's launch. Whatever is unknown is 0.
struct Launch {
  std::array<std::uint64_t, 3> global{};
  std::array<std::uint32_t, 3> local{};
  std::uint32_t registers = 0;
  std::uint64_t shared_bytes = 0;
};

using Sizes = std::array<std::int64_t, 3>;
/// For a file that counts a grid in work-items. Sizes that cannot be true are left unknown.
Launch launch_of_items(const Sizes& items, const Sizes& group);
/// For a file that counts it in groups, as CUDA does.
Launch launch_of_groups(const Sizes& groups, const Sizes& group);

/// Of events that begin and end together, the one with the earlier role encloses the other.
enum class HostRole : std::uint32_t {
  frame,  ///< a Python function that was running
  annotation,
  framework_operator,
  unnested_range,  ///< may overlap others of its thread, and so encloses nothing
  call,            ///< of the device's API
  allocation,      ///< from an allocator above or below that API
  mark,
};

struct HostType {
  HostRole role = HostRole::annotation;
  Text name = 0;
  std::uint32_t thread = 0;  ///< an index into `threads`
  Scope scope = 0;
  std::uint32_t attributes = 0;  ///< an index into `attribute_sets`
  Text stack = 0;                ///< Python frames with semicolons between them, innermost first
  std::uint32_t launch = 0;      ///< for a file that gives a kernel's sizes only with its call
  std::uint32_t device = 0;      ///< on which `bytes` were taken
  std::int64_t bytes = 0;        ///< of memory that was taken, or below 0 given back
};

enum class WorkRole : std::uint32_t {
  kernel,
  fill,
  copy,  ///< in an unknown direction
  copy_to_device,
  copy_to_host,
  copy_on_device,
  copy_on_host,
  copy_between_devices,
};

struct WorkType {
  WorkRole role = WorkRole::kernel;
  Text name = 0;            ///< of a kernel
  std::uint32_t flags = 0;  ///< of model::Site
  std::uint32_t stream = 0;
  std::uint32_t launch = 0;
  std::uint32_t thread = 0;  ///< that launched it, for a file that says so even without the call
  std::uint64_t operator_name = 0;  ///< a Text, for a file that names it on the work itself
  std::uint64_t bytes = 0;
};

/// What a call that synchronises has waited for. Its name tells who waited.
struct Synchronisation {
  std::uint32_t stream = 0;        ///< that the call names; 0 if it names none
  Correlation event_record = 0;    ///< the call that had recorded the awaited event
  std::uint32_t event_stream = 0;  ///< where that had put it
};

/// What could not be read.
struct Losses {
  bool is_cut = false;
  std::uint64_t kernels = 0;
  std::uint64_t other_events = 0;
  std::uint64_t repaired_events = 0;
};

struct GatheredTrace {
  /// A limit on memory: so many events take 4.5 GiB.
  static constexpr std::size_t max_events = 200'000'000;

  /// An event whose times cannot be true is counted as lost. Throws Error past the limit.
  void add_host_event(const HostType& type, std::int64_t begin_ns, std::int64_t end_ns,
                      std::int64_t correlation = 0);
  /// Work whose times cannot be true is kept, and will be suspect. Throws Error past the limit.
  void add_work(const WorkType& type, std::int64_t begin_ns, std::int64_t end_ns,
                std::int64_t correlation);
  std::uint32_t thread(std::int64_t pid, std::int64_t tid) { return threads.add({pid, tid}); }
  /// Also makes the device's entry.
  std::uint32_t stream(Scope scope, std::int64_t device, std::int64_t number);
  /// The description of the run. It starts with its earliest event.
  [[nodiscard]] model::Run described_run() const;

  std::string backend;
  model::Run run;  ///< without its start
  /// What to add to the file's times to get those since 1970, if the file tells.
  std::optional<std::int64_t> epoch_offset_ns;
  /// Only devices that have done work are shown. Their keys and back ends may be left empty.
  std::map<std::uint32_t, model::Device> devices;
  std::map<Scope, std::int64_t> pids;  ///< the process of each scope; else that of its first call
  std::map<std::int64_t, std::string> process_names;
  std::map<std::uint32_t, std::string> thread_names;

  TextTable texts;
  Interner<HostThread> threads;
  Interner<Stream> streams;
  Interner<Launch> launches;
  Interner<HostType> host_types;
  Interner<WorkType> work_types;
  std::vector<std::vector<model::Attribute>> attribute_sets{1};
  std::deque<GatheredEvent> host_events;
  std::deque<GatheredEvent> work;
  std::unordered_map<CallKey, Synchronisation> synchronisations;

  /// How to record the host's calls too, for the warning about a file that holds none.
  std::string advice_without_calls;
  Losses losses;
  std::vector<model::Notice> notices;

 private:
  void count_event(std::int64_t begin_ns, bool starts_the_run);

  std::int64_t first_ns_ = model::missing;
};

/// Whether work has stamps that can be true. CUPTI writes two zeros where it has measured nothing.
bool is_measured(const GatheredEvent& work);

}  // namespace kernlap::imports
