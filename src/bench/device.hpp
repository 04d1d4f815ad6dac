// Finds and opens the devices on which benchmarks run: the CPU, and those of the back ends.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/device.hpp"
#include "kernlap/bench.hpp"

namespace kernlap::bench {

using backends::Device;

const char* to_string(Backend backend);

/// Both throw Error if the back end cannot be used here.
int device_count(Backend backend);
std::unique_ptr<Device> open_device(Backend backend, int index);

/// The numbers in the words of --device. Throws Error if one is no number, or comes twice.
std::vector<int> parse_devices(const std::vector<std::string>& words);

/// Throws an Error about --device unless `index` is below `count`.
void require_device(Backend backend, std::int64_t index, int count);

}  // namespace kernlap::bench
