// Gives the devices of many runs the numbers, from 0, under which the outputs show them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "model/catalog.hpp"

namespace kernlap::model {

/// A device in the same place on every host, as the ranks of a job see it, gets one number.
class DeviceNumbers {
 public:
  /// Numbers the catalog's devices in order, so that every reader of a file agrees.
  std::optional<std::uint32_t> of(const Catalog& catalog, Id device);

 private:
  std::map<std::tuple<std::string, std::string, std::string>, std::uint32_t> numbers_;
};

}  // namespace kernlap::model
