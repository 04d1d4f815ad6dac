// For systems that give programs no access to the processor's counters.
#include "platform/counters.hpp"

namespace kernlap::platform {

HardwareCounter::HardwareCounter(Event /*event*/) : cause_("only Linux lets kernlap read them") {}

HardwareCounter::~HardwareCounter() = default;

std::optional<std::int64_t> HardwareCounter::read() const {
  return std::nullopt;
}

}  // namespace kernlap::platform
