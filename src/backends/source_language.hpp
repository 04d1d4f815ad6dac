// What `kernlap bench` needs of a back end in order to build and run a kernel from its source.
//
// A back end implements these classes, and names its SourceLanguage in its descriptor. They are
// only ever used in a worker process, on one thread, so a crash or a hang in them costs one
// variant.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/device.hpp"
#include "kernlap/error.hpp"

namespace kernlap::backends {

/// Work-items in each of one to three dimensions. An empty local size leaves the choice open.
using WorkSize = std::vector<std::uint64_t>;

/// The compiler refused the source. The message is its log.
struct BuildFailure : Error {
  using Error::Error;
};

/// The device cannot run this variant, although nothing is wrong with its code.
struct LimitExceeded : Error {
  using Error::Error;
};

struct BuildRequest {
  std::string path;    ///< of the source file, as the user gave it
  std::string folder;  ///< of the source file; it is absolute, and searched for includes
  std::string text;    ///< the source, behind the variant's #define lines
  std::string kernel;  ///< empty if the user named none
  std::string options;
};

struct KernelParameter {
  std::string name;
  std::string type;  ///< of the value, or of what it points to: "uint" or "float4"
  bool is_pointer = false;
  bool is_local = false;      ///< it points to memory of the work-group, which has only a size
  bool is_read_only = false;  ///< so it cannot be an output
};

/// Memory on the device. Both functions block, and start at its first byte.
class SourceBuffer {
 public:
  virtual ~SourceBuffer() = default;
  virtual void write(std::span<const std::byte> bytes) = 0;
  virtual void read(std::span<std::byte> bytes) = 0;
};

/// Exactly one member is set, as the parameter demands.
struct KernelArgument {
  std::vector<std::byte> scalar;
  std::shared_ptr<SourceBuffer> buffer;
  std::uint64_t local_bytes = 0;
};

struct KernelLaunchPlan {
  WorkSize global;
  WorkSize local;
  std::uint64_t shared_bytes = 0;  ///< for a language whose launch sizes the work-group's memory
  std::vector<KernelArgument> arguments;
};

class SourceKernel {
 public:
  virtual ~SourceKernel() = default;

  /// The local size for a launch whose user gave none. Empty leaves it to the driver.
  [[nodiscard]] virtual WorkSize usual_local_size(const WorkSize& global) const = 0;
  /// Called once, before launch(). Both may throw LimitExceeded.
  virtual void prepare(KernelLaunchPlan plan) = 0;
  /// Does not block.
  virtual void launch() = 0;

  std::string name;
  std::vector<KernelParameter> parameters;
};

/// A compiler, and the device that it compiles for.
class SourceTarget {
 public:
  virtual ~SourceTarget() = default;

  /// Throws BuildFailure, or a plain Error if the request names no kernel of the source.
  virtual std::unique_ptr<SourceKernel> build(const BuildRequest& request) = 0;
  /// Throws LimitExceeded if no buffer can be that large. It allocates nothing.
  virtual void require_room(std::uint64_t bytes) const = 0;
  virtual std::shared_ptr<SourceBuffer> allocate(std::uint64_t bytes) = 0;

  /// Null for a target that only compiles. Then only build() may be called.
  std::unique_ptr<Device> device;
};

/// Its devices are those of the descriptor's `harness_devices`.
struct SourceLanguage {
  const char* extension;
  std::unique_ptr<SourceTarget> (*open)(int device_index);
  /// Null if the compiler needs a device.
  std::unique_ptr<SourceTarget> (*open_without_device)() = nullptr;
};

/// The kernel that a request means, among the names that its source has. Throws Error.
std::string choose_kernel(const BuildRequest& request, const std::vector<std::string>& names);

/// Throws LimitExceeded unless `local` divides `global` and has at most `most_items`.
void require_fitting_local_size(const WorkSize& global, const WorkSize& local,
                                std::uint64_t most_items);

/// The product of the dimensions; 0 for an empty size.
std::uint64_t items_in(const WorkSize& size);
/// "1024x768".
std::string work_size_text(const WorkSize& size);

}  // namespace kernlap::backends
