// What a collector needs from a sampler of the host's threads. Only `kernlap run` has one.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "collect/symbolizer.hpp"
#include "model/event.hpp"
#include "model/progress.hpp"

namespace kernlap::collect {

/// What it points to lives as long as the sampler. With neither pointer, it is a frame of code that
/// was made at run time.
struct SampledFrame {
  const base::ModuleFile* module = nullptr;
  std::uint64_t address = 0;  ///< as the module's file counts it
  /// What the frame shows if it has no line. For the innermost frame it is the start of the
  /// function, so that the samples of a nameless function add up.
  std::uint64_t shown_address = 0;
  const SourcePlace* python = nullptr;

  bool operator==(const SampledFrame&) const = default;
};

/// The innermost frame comes first.
using SampledStack = std::vector<SampledFrame>;

struct HostSample {
  model::Id thread = 0;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  bool is_blocked = false;
  std::string_view blocked_in;  ///< a constant; empty if it is unknown
  SampledStack stack;
};

/// The collector calls these on its own thread. None of them waits for the program.
class HostSampleSource {
 public:
  virtual ~HostSampleSource() = default;

  /// Asks for samples of a thread, which has this id in the catalog, until it ends.
  virtual void follow(std::int64_t pid, std::int64_t tid, model::Id thread) = 0;
  virtual void set_paused(bool is_paused) = 0;
  /// Those since the last call.
  virtual std::vector<HostSample> take_samples() = 0;
  virtual std::vector<model::Notice> take_warnings() = 0;
};

}  // namespace kernlap::collect
