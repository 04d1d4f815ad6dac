#include "base/counters.hpp"

#include "base/windows/system.hpp"

namespace kernlap::base {

std::int64_t process_cpu_ns() {
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
  const auto in_ns = [](FILETIME time) {
    return 100 * (std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime);
  };
  return in_ns(kernel) + in_ns(user);
}

}  // namespace kernlap::base
