// Defines the events of a trace. They travel in batches, and all that events have in common (name,
// sizes, thread, queue) stands once in a batch, as a Site. A consumer does its look-ups once a
// site, and only arithmetic for each event.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kernlap::model {

/// An index into a table of the Catalog. 0 means none, or unknown.
using Id = std::uint32_t;
/// Likewise, into its table of back ends.
using BackendId = std::uint8_t;

/// A time that was not measured. Every other time is in nanoseconds of the recording host's
/// CLOCK_MONOTONIC and within +-time_limit_ns, so that a difference never overflows.
inline constexpr std::int64_t missing = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t time_limit_ns = (std::int64_t{1} << 62) - 1;

// The values of these enumerations are stored in files: append, never renumber.

/// Kernels and transfers are Commands; the other kinds are Spans.
enum class Kind : std::uint8_t {
  kernel,
  transfer,
  build,
  wait,
  range,
  instant,
  counter,
  unrecorded,  ///< a stretch of the run that a delay, a duration or a pause left out
  /// Where a thread was, as Site::stack tells. The span covers the stretch that the sample stands
  /// for, and those of one thread do not overlap.
  host_sample,
  /// A call of an API that is no launch, transfer, build or wait, such as an allocation. With
  /// Site::has_value, Span::value is the bytes that it took on Site::device, or below 0 gave back.
  call,
};
enum class Direction : std::uint8_t { none, to_device, to_host, on_device, on_host };
enum class Status : std::uint8_t {
  timed,       ///< has a start and an end
  unfinished,  ///< had not ended when its process did
  failed,      ///< ended in an error, or was refused (Site::refused)
  suspect,     ///< ended, but the driver's stamps cannot be true
};

std::string_view to_string(Kind kind);
std::string_view to_string(Direction direction);
std::string_view to_string(Status status);

/// All that some events have in common. Its ids point into the Catalog.
struct Site {
  static constexpr std::uint32_t refused = 1;    ///< the driver turned the call down
  static constexpr std::uint32_t blocking = 2;   ///< the host call waited for the command
  static constexpr std::uint32_t pageable = 4;   ///< the host memory is known to be pageable
  static constexpr std::uint32_t pinned = 8;     ///< the host memory is known to be pinned
  static constexpr std::uint32_t replay = 16;    ///< run by a graph or a command buffer
  static constexpr std::uint32_t unnested = 32;  ///< a range that may overlap its thread's others
  static constexpr std::uint32_t shares_call = 64;  ///< another command stands for its host call
  /// Work that a filter left out. It keeps its device busy, but is in no row, count or export.
  static constexpr std::uint32_t hidden = 128;
  static constexpr std::uint32_t has_value = 256;  ///< an instant or call whose value counts
  /// A transfer that maps or unmaps memory. It often moves nothing, so it has no bandwidth.
  static constexpr std::uint32_t mapping = 512;
  /// A host sample of a thread that was blocked. Site::name then says in what, if that is known.
  static constexpr std::uint32_t blocked = 1024;
  /// A range that is a framework's operator, rather than an annotation that the user wrote.
  static constexpr std::uint32_t framework_operator = 2048;
  /// A kernel that exchanges data with other devices, such as an all-reduce.
  static constexpr std::uint32_t collective = 4096;
  /// A range whose enclosing zone is on another thread, and so loses none of its own time to it.
  static constexpr std::uint32_t beside_parent = 8192;

  Kind kind = Kind::kernel;
  BackendId backend = 0;
  Direction direction = Direction::none;
  std::uint8_t dimensions = 0;  ///< how many entries of `global` and `local` count
  std::uint32_t flags = 0;
  Id name = 0;    ///< the kernel, the operation ("write buffer"), the range or the counter
  Id call = 0;    ///< the name of the host's API function
  Id thread = 0;  ///< the thread that made the call
  Id queue = 0;   ///< the queue or stream
  Id device = 0;
  Id zone = 0;        ///< the innermost open zone; for a range, the zone that it is an instance of
  Id program = 0;     ///< keeps apart kernels of one name; for a build, what was built
  Id stack = 0;       ///< the host's call stack; 0 where none was taken
  Id attributes = 0;  ///< whatever else is known of the events; see attribute_keys.hpp
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  std::array<std::uint32_t, 3> local{};   ///< work-items in a group; 0 where the driver chose
  std::array<std::uint64_t, 3> global{};  ///< work-items in all
  std::uint64_t bytes = 0;                ///< of a transfer; 0 where unknown

  bool operator==(const Site&) const = default;
};
static_assert(std::has_unique_object_representations_v<Site>, "sites are hashed as bytes");

struct SiteHash {
  std::size_t operator()(const Site& site) const;
};

/// Names a host call within its process and its back end. 0 means that it has no id.
using CallId = std::uint64_t;

/// Work on a device. `start_ns` and `end_ns` are both present if and only if it is timed, and
/// their difference is the device's own. Any other time may be missing.
struct Command {
  std::uint32_t site = 0;  ///< an index into Batch::sites
  Status status = Status::unfinished;
  std::int64_t call_begin_ns = missing;
  std::int64_t call_end_ns = missing;
  std::int64_t queued_ns = missing;
  std::int64_t submit_ns = missing;
  std::int64_t start_ns = missing;
  std::int64_t end_ns = missing;
  CallId id = 0;  ///< of its host call, which the commands of a graph share

  bool operator==(const Command&) const = default;
};

/// Something on the host. A range that never ended is unfinished and has no end. An instant or a
/// counter sample ends when it begins.
struct Span {
  std::uint32_t site = 0;  ///< an index into Batch::sites
  Status status = Status::timed;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = missing;
  double value = 0;  ///< of a counter sample, or of an instant that has one
  CallId id = 0;     ///< of a wait that a Dependency names

  bool operator==(const Span&) const = default;
};

enum class DependencyKind : std::uint8_t {
  wait_list,  ///< a command was told to wait for another
  marker,     ///< a point in a queue that is reached when the awaited call's work has ended
  barrier,    ///< such a point, which also holds up the later commands of its queue
  event,      ///< a queue was told to wait for an event that another queue recorded
  semaphore,
  host_wait,  ///< the host waited
};
std::string_view to_string(DependencyKind kind);

/// One call's work could not go on before another's had ended. Markers and barriers do no work, so
/// their ids occur only here. That a queue runs its commands in order is not listed.
struct Dependency {
  DependencyKind kind = DependencyKind::wait_list;
  BackendId backend = 0;
  Id process = 0;
  CallId waiter = 0;
  CallId awaited = 0;

  bool operator==(const Dependency&) const = default;
};

/// Events in about the order in which they ended. No order is promised.
struct Batch {
  std::vector<Site> sites;
  std::vector<Command> commands;
  std::vector<Span> spans;
  std::vector<Dependency> dependencies;  ///< the calls that they name may be in other batches

  [[nodiscard]] std::size_t size() const { return commands.size() + spans.size(); }
  void clear() {
    sites.clear();
    commands.clear();
    spans.clear();
    dependencies.clear();
  }
  bool operator==(const Batch&) const = default;
};

}  // namespace kernlap::model
