// What rocprofv3's three formats have in common: the same records, under nearly the same names.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>

#include "import/foreign/gathered_trace.hpp"

namespace kernlap::imports::rocprof {

void begin_trace(GatheredTrace& trace);

/// `property(name)` returns a property of the agent by its name in lower case, or nothing.
model::Device device_of_agent(const std::function<std::string_view(std::string_view)>& property);

/// Sizes count work-items. Of a kernel's registers, those that each work-item has limit occupancy.
std::uint32_t add_launch(GatheredTrace& trace, const Sizes& grid, const Sizes& group,
                         std::int64_t vector_registers, std::int64_t accumulation_registers,
                         std::int64_t shared_bytes);

/// A copy belongs to the GPU among its two agents.
constexpr std::int64_t agent_of_copy(WorkRole role, std::int64_t source, std::int64_t destination) {
  return role == WorkRole::copy_to_host ? source : destination;
}

/// A call of an API or a marker. `operation` is the name of the function, if that is known.
HostRole role_of_region(std::string_view domain, std::string_view operation, bool has_length);

/// Follows allocations, because the record of a release has only an address.
class Allocations {
 public:
  /// Fills in the role, the name, the device and the bytes. Returns false if those are unknown.
  bool describe(bool is_release, std::int64_t address, std::int64_t device, std::int64_t bytes,
                HostType& type, GatheredTrace& trace);

 private:
  std::unordered_map<std::int64_t, std::pair<std::uint32_t, std::int64_t>> by_address_;
};

}  // namespace kernlap::imports::rocprof
