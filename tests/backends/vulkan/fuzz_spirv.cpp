// Gives the SPIR-V reader any bytes, as they are and behind a valid header.
#include <cstdlib>
#include <cstring>

#include "backends/vulkan/agent/spirv.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span<const std::byte> input = std::as_bytes(std::span(data, size));
  kernlap::vulkan_agent::read_spirv(input);

  constexpr std::array<std::uint32_t, 5> header{0x07230203, 0x00010000, 0, 100, 0};
  std::vector<std::byte> module(sizeof header);
  std::memcpy(module.data(), header.data(), sizeof header);
  module.insert(module.end(), input.begin(), input.end());
  const kernlap::vulkan_agent::ShaderFacts facts = kernlap::vulkan_agent::read_spirv(module);
  // No name can be longer than the code that holds it.
  for (const auto& entry_point : facts.entry_points) {
    if (entry_point.name.size() > size) {
      std::abort();
    }
  }
  return 0;
}
