// For systems that give programs no access to the processor's counters.
#include "base/counters.hpp"

namespace kernlap::base {

HardwareCounter::HardwareCounter(Quantity /*event*/)
    : cause_("only Linux lets kernlap read them") {}

HardwareCounter::~HardwareCounter() = default;

std::optional<std::int64_t> HardwareCounter::read() const {
  return std::nullopt;
}

}  // namespace kernlap::base
