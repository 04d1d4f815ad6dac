// What the ids in records stand for. A process defines each thing once, in a log that only grows;
// the nth definition has id n. A definition only uses ids below its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/catalog.hpp"
#include "model/event.hpp"
#include "record/records.hpp"

namespace kernlap::record {

enum class DefinitionType : std::uint32_t {
  name = 1,  ///< any bytes
  device,
  queue,
  program,
  operation,
  clock_pair,
  notice,
  /// A name that the program makes up for a zone, a range or a counter. There may be no end of
  /// them, so they have a budget of their own and cannot crowd out the names of kernels.
  label,
  backend,
  module,
  python_function,
  /// Its StackFrames, the innermost first. Stacks have a budget of their own too.
  stack,
  kernel_label,
  place_name,
};

/// In the log, `bytes` of content follow, then padding up to a whole word.
struct DefinitionHeader {
  DefinitionType type;
  std::uint32_t bytes;
};

inline constexpr std::size_t max_name_bytes = std::size_t{1} << 17;
/// What a process may spend on labels, and again on all its other definitions. Each counts with its
/// own bytes and an overhead.
inline constexpr std::size_t max_definition_bytes = std::size_t{256} << 20;
inline constexpr std::size_t max_stack_definition_bytes = std::size_t{32} << 20;
inline constexpr std::size_t definition_overhead_bytes = 96;

/// An API through which work reaches a device, as its agent describes it. See model::Backend.
struct Backend {
  static constexpr DefinitionType type = DefinitionType::backend;

  Id name = 0;
  Id queue_word = 0;
  std::uint32_t reports_kernel_resources = 0;
};

struct Device {
  static constexpr DefinitionType type = DefinitionType::device;

  Id name = 0;
  Id platform = 0;
  Id driver = 0;
  Id key = 0;  ///< a name that is the same in every process, and differs between devices
  std::uint64_t compute_units = 0;
  std::uint64_t max_group_size = 0;
  std::uint64_t memory_bytes = 0;
  std::uint32_t resolution_ns = 0;
  Id backend = 0;
  std::uint32_t is_cpu = 0;
  std::uint32_t unused = 0;
  model::UnitLimits unit;
};

struct Queue {
  static constexpr DefinitionType type = DefinitionType::queue;

  std::uint64_t number = 0;
  Id device = 0;
  std::uint32_t out_of_order = 0;
};

struct Program {
  static constexpr DefinitionType type = DefinitionType::program;

  std::uint64_t source_hash = 0;
  Id options = 0;
  std::uint32_t unused = 0;
};

/// What all calls that do the same thing have in common.
struct Operation {
  static constexpr DefinitionType type = DefinitionType::operation;
  static constexpr std::uint8_t pageable = 1;
  static constexpr std::uint8_t pinned = 2;
  static constexpr std::uint8_t replay = 4;
  static constexpr std::uint8_t mapping = 8;

  model::Kind kind = model::Kind::kernel;  ///< a kernel, transfer, build, wait or call
  model::Direction direction = model::Direction::none;
  std::uint16_t flags = 0;
  Id backend = 0;
  Id name = 0;
  Id call = 0;
  Id program = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
};

/// A program or a shared library. See base::ModuleFile.
struct Module {
  static constexpr DefinitionType type = DefinitionType::module;

  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;
  Id path = 0;
  std::uint32_t unused = 0;
};

struct PythonFunction {
  static constexpr DefinitionType type = DefinitionType::python_function;

  Id name = 0;
  Id file = 0;
};

struct StackFrame {
  Id code = 0;  ///< a Module or a PythonFunction; 0 for code that was made at run time
  /// In a Module, an address inside the call, as the file counts it. In a PythonFunction, the line.
  std::uint32_t position = 0;
};

/// Says that a framework has named a kernel through a zone. A kernel that is launched inside a zone
/// of this name takes the name, if its own contains `symbol_part`. The kernels of other libraries
/// thus keep theirs. Define it before the zone begins.
struct KernelLabel {
  static constexpr DefinitionType type = DefinitionType::kernel_label;

  Id name = 0;
  Id symbol_part = 0;
};

/// Serves as the name of a zone or an Operation, where only an address tells what it is. The
/// collector makes of it the prefix, the function and the line, as in "target main:12".
struct PlaceName {
  static constexpr DefinitionType type = DefinitionType::place_name;

  Id prefix = 0;
  StackFrame place;
};

/// A stack keeps this many of its innermost native frames, and as many of Python's.
inline constexpr std::size_t max_frames_of_a_language = 128;

/// The driver says that between two ticks the device's clock read `device_ns`.
struct ClockPair {
  static constexpr DefinitionType type = DefinitionType::clock_pair;

  Id device = 0;
  std::uint32_t unused = 0;
  std::uint64_t device_ns = 0;
  Ticks before = no_ticks;
  Ticks after = no_ticks;
};

/// What a Notice says that a back end has lost.
enum class Loss : std::uint64_t {
  none,
  /// Some records of work. A call whose kernel never comes was then dropped, and is not unfinished.
  some_work,
  /// All work from the notice's time on, so that the rest of the run must not pass for idle time.
  all_later_work,
};

/// A warning for the report. Where its message holds `time_placeholder`, the report shows there how
/// long after the start of the run the monotonic clock read `at_ns`.
struct Notice {
  static constexpr DefinitionType type = DefinitionType::notice;
  static constexpr std::string_view time_placeholder = "{time}";

  Id code = 0;
  Id message = 0;
  std::int64_t at_ns = 0;
  Loss loss = Loss::none;
};

}  // namespace kernlap::record
