// Describes the devices. A call names a device by HIP's number, but a record names it by its node
// in the kernel driver's topology. The address on the PCI bus connects the two.
#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/hip/agent/agent.hpp"
#include "base/process.hpp"

namespace kernlap::hip_agent {
namespace {

using NodeProperties = std::map<std::string, unsigned long long>;

/// Empty if there is no such node, or the process may not use it.
NodeProperties read_node(int node) {
  // The runtime takes its topology from this variable, where it is set.
  std::string folder = base::variable("HSA_MODEL_TOPOLOGY");
  folder = folder.empty() ? "/sys/class/kfd/kfd/topology" : folder;
  const std::string path = folder + "/nodes/" + std::to_string(node) + "/properties";
  NodeProperties properties;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    std::array<char, 128> line{};
    while (std::fgets(line.data(), line.size(), file) != nullptr) {
      const std::string_view text(line.data());
      const std::size_t space = std::min(text.find(' '), text.size());
      properties.emplace(text.substr(0, space), std::strtoull(&line[space], nullptr, 10));
    }
    std::fclose(file);
  }
  return properties;
}

/// As HIP writes it, without the function: "0000:c1:00".
std::string bus_id_of(NodeProperties& node) {
  const unsigned long long location = node["location_id"];
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%04llx:%02llx:%02llx", node["domain"],
                location >> 8 & 0xff, location >> 3 & 0x1f);
  return text.data();
}

record::Device device_definition(const HipLibrary& library, const std::string& name, int node) {
  return {.name = record::define_name(name),
          .platform = record::define_name("HIP"),
          .driver = library.version_name,
          .key = record::define_name("node " + std::to_string(node)),
          .backend = backend};
}

}  // namespace

std::vector<KnownDevice> describe_devices(const HipLibrary& library) {
  const RuntimeApi& api = library.api;
  int count = 0;
  // Without a device, counting would fail, and so change the program's last error.
  if (api.stream_device(nullptr) < 0 || api.device_count(&count) != 0) {
    return {};
  }
  constexpr int most_nodes = 256;
  std::map<int, NodeProperties> free_nodes;
  for (int node = 0; node < most_nodes; ++node) {
    if (NodeProperties properties = read_node(node); properties["simd_count"] != 0) {
      free_nodes.emplace(node, std::move(properties));
    }
  }

  std::vector<KnownDevice> devices;
  for (int number = 0; number < count; ++number) {
    std::array<char, 256> name{};
    std::array<char, 64> bus_id{};
    api.device_name(name.data(), name.size() - 1, number);
    api.device_bus_id(bus_id.data(), bus_id.size() - 1, number);
    KnownDevice& device = devices.emplace_back(name[0] != '\0' ? name.data() : "AMD GPU");
    // The partitions of one card share its address, and come in the order of their nodes.
    const auto found = std::ranges::find_if(free_nodes, [&](auto& node) {
      return std::string_view(bus_id.data()).starts_with(bus_id_of(node.second));
    });
    if (found == free_nodes.end()) {
      continue;
    }
    auto& [node, properties] = *found;
    std::size_t memory_bytes = 0;
    api.device_memory(&memory_bytes, number);
    record::Device definition = device_definition(library, device.name, node);
    definition.compute_units = properties["simd_count"] / std::max(properties["simd_per_cu"], 1ULL);
    definition.memory_bytes = memory_bytes;
    device.node = node;
    device.id = record::define(definition);
    free_nodes.erase(found);
  }
  return devices;
}

record::Id device_at_node(const HipLibrary& library, int node) {
  const std::vector<KnownDevice>& devices = *library.devices;
  if (const auto found = std::ranges::find(devices, node, &KnownDevice::node);
      found != devices.end() && found->id != 0) {
    return found->id;
  }
  // The topology could not be read. The name is still certain if all devices have the same.
  const bool has_one_name =
      !devices.empty() &&
      std::ranges::count(devices, devices[0].name, &KnownDevice::name) == std::ssize(devices);
  return record::define(
      device_definition(library, has_one_name ? devices[0].name : "AMD GPU", node));
}

}  // namespace kernlap::hip_agent
