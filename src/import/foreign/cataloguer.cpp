#include "import/foreign/cataloguer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "import/foreign/device_limits.hpp"
#include "import/foreign/names.hpp"

namespace kernlap::imports {
namespace {

bool states_registers(const GatheredTrace& trace) {
  for (std::uint32_t launch = 0; launch < trace.launches.size(); ++launch) {
    if (trace.launches[launch].registers != 0) {
      return true;
    }
  }
  return false;
}

template <class Key>
std::string_view name_in(const std::map<Key, std::string>& names, Key key) {
  const auto found = names.find(key);
  return found != names.end() ? std::string_view(found->second) : std::string_view();
}

}  // namespace

Cataloguer::Cataloguer(const GatheredTrace& trace, model::Builder& builder)
    : trace_(trace),
      builder_(builder),
      backend_(builder.backend({trace.backend, "stream", states_registers(trace)})),
      pids_(trace.pids),
      threads_(trace.threads.size()),
      queues_(trace.streams.size()),
      names_(trace.texts.size()),
      attributes_(trace.attribute_sets.size()),
      kernels_(trace.texts.size()) {
  for (const HostRole role : {HostRole::call, HostRole::framework_operator, HostRole::annotation}) {
    for (std::uint32_t index = 1; index < trace.host_types.size(); ++index) {
      if (const HostType& type = trace.host_types[index]; type.role == role) {
        pids_.try_emplace(type.scope, trace.threads[type.thread].pid);
      }
    }
  }
  add_devices();
}

void Cataloguer::add_devices() {
  std::set<std::uint32_t> used;
  for (std::uint32_t index = 1; index < trace_.work_types.size(); ++index) {
    used.insert(trace_.streams[trace_.work_types[index].stream].device);
  }
  for (const std::uint32_t number : used) {
    model::Device device = trace_.devices.at(number);
    device.backend = backend_;
    if (device.name.empty()) {
      device.name = fmt::format("GPU {}", number);
    }
    // Ranks often see only their own device, and each calls it 0.
    if (device.key.empty()) {
      device.key = trace_.run.rank ? fmt::format("rank {} device {}", *trace_.run.rank, number)
                                   : fmt::format("device {}", number);
    }
    device.resolution_ns = std::max<std::int64_t>(device.resolution_ns, 1);
    devices_[number] = builder_.device(std::move(device));
  }
}

model::Id Cataloguer::process(std::int64_t pid) {
  return builder_.process(pid, name_in(trace_.process_names, pid));
}

model::Id Cataloguer::process_of(Scope scope) {
  return process(pids_[scope]);
}

model::Id Cataloguer::thread(std::uint32_t index) {
  if (threads_[index] == 0) {
    const HostThread& entry = trace_.threads[index];
    threads_[index] =
        builder_.thread(process(entry.pid), entry.tid, name_in(trace_.thread_names, index));
  }
  return threads_[index];
}

model::Id Cataloguer::name(Text text) {
  if (names_[text] == 0) {
    names_[text] = builder_.name(trace_.texts[text]);
  }
  return names_[text];
}

model::Site Cataloguer::site_of(const HostType& type) {
  model::Site site{
      .kind = model::Kind::range, .name = name(type.name), .thread = thread(type.thread)};
  if (type.attributes != 0 && attributes_[type.attributes] == 0) {
    attributes_[type.attributes] = builder_.attributes(trace_.attribute_sets[type.attributes]);
  }
  site.attributes = attributes_[type.attributes];
  if (type.role == HostRole::framework_operator) {
    site.flags = model::Site::framework_operator;
  } else if (type.role == HostRole::unnested_range) {
    site.flags = model::Site::unnested;
  } else if (type.role == HostRole::mark) {
    site.kind = model::Kind::instant;
  } else if (type.role == HostRole::call || type.role == HostRole::allocation) {
    site.kind = model::Kind::call;
    site.backend = backend_;
  }
  if (type.bytes != 0) {
    // With ROCm, PyTorch numbers a device in one way for its memory and in another for its work.
    const auto device = devices_.size() == 1 ? devices_.begin() : devices_.find(type.device);
    if (device != devices_.end()) {
      site.device = device->second;
      site.flags |= model::Site::has_value;
    }
  }
  return site;
}

model::Site Cataloguer::site_of(const WorkType& type) {
  const Stream& stream = trace_.streams[type.stream];
  const model::Id device = devices_.at(stream.device);
  if (queues_[type.stream] == 0) {
    queues_[type.stream] =
        builder_.queue(process_of(stream.scope), device, stream.number_from_1 - 1);
  }
  model::Site site{.backend = backend_,
                   .flags = type.flags,
                   .thread = type.thread != 0 ? thread(type.thread) : 0,
                   .queue = queues_[type.stream],
                   .device = device};
  if (type.role != WorkRole::kernel) {
    site.kind = model::Kind::transfer;
    site.direction = direction_of(type.role);
    site.name = builder_.name(transfer_name(type.role, type.flags));
    site.bytes = type.bytes;
    return site;
  }
  KnownKernel& kernel = kernels_[type.name];
  if (kernel.name == 0) {
    const std::string_view symbol = trace_.texts[type.name];
    kernel = {builder_.name(kernel_name(symbol)), is_collective(symbol)};
  }
  site.name = kernel.name;
  site.flags |= kernel.is_collective ? model::Site::collective : 0;
  apply_launch(type.launch, site);
  return site;
}

/// Fills in only what the site still lacks.
void Cataloguer::apply_launch(std::uint32_t launch, model::Site& site) const {
  const Launch& sizes = trace_.launches[launch];
  if (site.dimensions == 0 && sizes.global[0] != 0) {
    site.dimensions = 3;
    site.global = sizes.global;
    site.local = sizes.local;
  }
  site.registers = std::max(site.registers, sizes.registers);
  if (site.shared_bytes == 0) {
    site.shared_bytes = as_count(static_cast<std::int64_t>(sizes.shared_bytes));
  }
}

}  // namespace kernlap::imports
