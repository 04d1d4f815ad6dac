#include "model/device_numbers.hpp"

namespace kernlap::model {

std::optional<std::uint32_t> DeviceNumbers::of(const Catalog& catalog, Id device) {
  const auto key_of = [&](Id id) {
    const Device& entry = catalog.devices[id];
    return std::tuple(catalog.backends[entry.backend].name, entry.name, entry.key);
  };
  if (device == 0) {
    return std::nullopt;
  }
  if (const auto found = numbers_.find(key_of(device)); found != numbers_.end()) {
    return found->second;
  }
  for (Id id = 1; id <= device; ++id) {
    numbers_.try_emplace(key_of(id), numbers_.size());
  }
  return numbers_[key_of(device)];
}

}  // namespace kernlap::model
