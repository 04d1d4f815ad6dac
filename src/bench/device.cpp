#include "bench/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "backends/descriptor.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"

namespace kernlap::bench {
namespace {

class CpuDevice final : public backends::Device {
 public:
  CpuDevice() {
    name = base::processor_name();
    driver = "none";
    runs_in_the_call = true;
    resolution_ns = 100;  // with the cost of reading the clock
  }
  [[nodiscard]] Marker mark() const override { return cpu::mark(); }
  void flush_cache() override {
    flush_buffer_.resize(usual_flush_bytes);
    for (std::size_t at = 0; at < flush_buffer_.size(); at += 64) {
      ++flush_buffer_[at];
    }
  }

 private:
  std::vector<unsigned char> flush_buffer_;
};

struct DeviceSource {
  const char* name;
  backends::HarnessDevices devices;
};

DeviceSource source_of(Backend wanted) {
  if (wanted == Backend::cpu) {
    const auto open = [](int /*index*/) -> std::unique_ptr<Device> {
      return std::make_unique<CpuDevice>();
    };
    return {"cpu", {.backend = wanted, .count = [] { return 1; }, .open = open}};
  }
  for (const backends::Descriptor* backend : backends::descriptors()) {
    if (backend->harness_devices && backend->harness_devices->backend == wanted) {
      return {backend->name, *backend->harness_devices};
    }
  }
  throw Error("a benchmark asks for a back end that this kernlap does not have");
}

}  // namespace

const char* to_string(Backend backend) {
  return source_of(backend).name;
}

int device_count(Backend backend) {
  const int count = source_of(backend).devices.count();
  if (count <= 0) {
    throw Error(std::string("there is no ") + to_string(backend) + " device");
  }
  return count;
}

std::vector<int> parse_devices(const std::vector<std::string>& words) {
  std::vector<int> indices;
  for (const std::string& word : base::split_lists(words)) {
    const auto index =
        static_cast<int>(std::min<std::int64_t>(base::parse_count("--device", word), 1 << 30));
    if (std::ranges::count(indices, index) != 0) {
      throw Error("--device: " + word + " is listed twice");
    }
    indices.push_back(index);
  }
  return indices;
}

void require_device(Backend backend, std::int64_t index, int count) {
  if (index >= count) {
    throw Error(
        fmt::format("--device: there is no {} device {}; `kernlap doctor` lists the {} here",
                    to_string(backend), index, count));
  }
}

std::unique_ptr<Device> open_device(Backend backend, int index) {
  std::unique_ptr<Device> device = source_of(backend).devices.open(index);
  device->index = index;
  return device;
}

}  // namespace kernlap::bench
