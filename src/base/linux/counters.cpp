#include "base/counters.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.hpp"

namespace kernlap::base {

HardwareCounter::HardwareCounter(Quantity event) {
  constexpr std::array configs{PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                               PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES};
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.size = sizeof attributes;
  attributes.config = configs.at(static_cast<std::size_t>(event));
  attributes.inherit = 1;
  attributes.pinned = 1;  // it counts all the time or gives nothing, never a share
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  descriptor_ =
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor_ < 0) {
    cause_ = errno == EACCES || errno == EPERM
                 ? "not permitted; lower kernel.perf_event_paranoid to 2"
                 : "this machine has no such counter (" + last_error() + ')';
  }
}

HardwareCounter::~HardwareCounter() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

std::optional<std::int64_t> HardwareCounter::read() const {
  std::int64_t count = 0;
  return descriptor_ >= 0 && ::read(descriptor_, &count, sizeof count) == sizeof count
             ? std::optional(count)
             : std::nullopt;
}

}  // namespace kernlap::base
