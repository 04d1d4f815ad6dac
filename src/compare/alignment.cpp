#include "compare/alignment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "kernlap/error.hpp"

namespace kernlap::compare {
namespace {

/// The devices that a run's names mention, in the order of their numbers.
std::vector<DeviceTag> tagged_devices(const RunTimings& run) {
  std::map<std::pair<std::size_t, std::string>, DeviceTag> by_number;
  for (const auto& [name, subject] : run.by_name) {
    if (const std::optional<DeviceTag>& device = subject.device) {
      by_number.try_emplace({device->number.size(), device->number}, *device);
    }
  }
  std::vector<DeviceTag> devices;
  devices.reserve(by_number.size());
  for (const auto& [number, device] : by_number) {
    devices.push_back(device);
  }
  return devices;
}

/// For each of a run's device numbers, that of its counterpart among `free`.
std::map<std::string, std::string> counterparts_of(const std::vector<DeviceTag>& devices,
                                                   std::vector<DeviceTag> free) {
  std::map<std::string, std::string> numbers;
  const auto pair_up = [&](const std::function<bool(const DeviceTag&, const DeviceTag&)>& fit) {
    for (const DeviceTag& device : devices) {
      const auto found =
          std::ranges::find_if(free, [&](const DeviceTag& other) { return fit(device, other); });
      if (found != free.end() && numbers.try_emplace(device.number, found->number).second) {
        free.erase(found);
      }
    }
  };
  pair_up([](const DeviceTag& one, const DeviceTag& other) {
    return one.model == other.model && one.number == other.number;
  });
  pair_up([](const DeviceTag& one, const DeviceTag& other) { return one.model == other.model; });
  pair_up([](const DeviceTag& /*one*/, const DeviceTag& /*other*/) { return true; });
  std::set<std::string> taken;
  for (const auto& [own, given] : numbers) {
    taken.insert(given);
  }
  for (const DeviceTag& device : devices) {
    numbers.try_emplace(device.number,
                        taken.contains(device.number) ? device.number + '\'' : device.number);
  }
  return numbers;
}

/// The variants of one kernel in one run, be they one or many.
Subjects variants_in(const RunTimings& run, const std::string& name) {
  if (run.trace && run.trace->variants.contains(name)) {
    return run.trace->variants.at(name);
  }
  const auto found = run.by_name.find(name);
  return found != run.by_name.end() ? Subjects{{found->second.variant, found->second}} : Subjects();
}

bool share_a_variant(const std::vector<Subjects>& variants_by_run) {
  std::map<std::string, std::size_t> bearers;
  std::size_t runs_with_the_name = 0;
  for (const Subjects& variants : variants_by_run) {
    runs_with_the_name += variants.empty() ? 0 : 1;
    for (const auto& [label, subject] : variants) {
      ++bearers[label];
    }
  }
  return std::ranges::any_of(bearers,
                             [&](const auto& label) { return label.second == runs_with_the_name; });
}

double device_ns_of(const Subject& kernel) {
  const auto timing = kernel.timings.find(Metric::gpu);
  return timing != kernel.timings.end() && timing->second.mean
             ? timing->second.mean->ns * kernel.launches.value_or(0)
             : 0;
}

/// The share of a run's device time that lies in kernels which the other run does not have.
double unmatched_share(const RunTimings& run, const RunTimings& other) {
  double unmatched_ns = 0;
  for (const auto& [name, kernel] : run.by_name) {
    unmatched_ns += other.by_name.contains(name) ? 0 : device_ns_of(kernel);
  }
  return unmatched_ns / run.trace->device_ns;
}

bool is_mostly_in_operators(const RunTimings& run) {
  if (!run.trace) {
    return false;
  }
  double inside_ns = 0;
  for (const OperatorNode& node : run.trace->operators) {
    inside_ns += node.own_ns;
  }
  return inside_ns > run.trace->device_ns / 2;
}

std::set<std::string> operator_names(const Runs& runs) {
  std::set<std::string> names;
  for (const RunTimings& run : runs) {
    if (!run.trace || run.trace->operators.empty()) {
      throw Error(
          fmt::format("--by operator: {} has no operator that launched a kernel", run.source));
    }
    for (const OperatorNode& node : run.trace->operators) {
      names.insert(node.name);
    }
  }
  return names;
}

Subject subject_of_operator(const OperatorNode& sums, const TraceFacts& trace) {
  const double calls = std::max(sums.calls, 1.0);
  const Timing timing{
      .mean = Estimate{.ns = sums.own_ns / calls, .samples = calls},
      .resolution_ns = trace.resolution_ns * std::max(sums.own_launches / calls, 1.0),
      .drift = trace.drift};
  return {.timings = {{Metric::gpu, timing}}, .launches = calls};
}

Subjects operators_as_subjects(const TraceFacts& trace, const std::set<std::string>& shared) {
  std::map<std::string, OperatorNode> sums;
  OperatorNode outside{.own_ns = trace.device_ns, .own_launches = trace.launches};
  std::vector<const std::string*> owners;  // for each node, the innermost shared name on its path
  for (const OperatorNode& node : trace.operators) {
    const std::string* owner = node.parent ? owners[*node.parent] : nullptr;
    if (shared.contains(node.name) && (owner == nullptr || *owner != node.name)) {
      owner = &node.name;
      sums[node.name].calls += node.calls;
    }
    owners.push_back(owner);
    // An operator that only one side has, and no shared one around it, is added or removed.
    OperatorNode& sum = sums[owner != nullptr ? *owner : node.name];
    sum.calls += owner == nullptr ? node.calls : 0;
    sum.own_ns += node.own_ns;
    sum.own_launches += node.own_launches;
    outside.own_ns -= node.own_ns;
    outside.own_launches -= node.own_launches;
  }
  outside.calls = outside.own_launches;
  sums["(outside any operator)"] = outside;
  Subjects subjects;
  for (const auto& [name, sum] : sums) {
    if (sum.own_ns >= 1 && sum.own_launches > 0) {
      subjects[name] = subject_of_operator(sum, trace);
    }
  }
  return subjects;
}

/// Two windows are taken to hold the same work if at least half of their kernels agree in count.
bool hold_the_same_work(const RunTimings& one, const RunTimings& other) {
  std::size_t shared = 0;
  std::size_t equal = 0;
  for (const auto& [name, kernel] : one.by_name) {
    if (const auto found = other.by_name.find(name); found != other.by_name.end()) {
      ++shared;
      equal += kernel.launches == found->second.launches ? 1 : 0;
    }
  }
  return 2 * equal >= shared;
}

}  // namespace

void align_devices(const AllRuns& runs) {
  const std::vector<DeviceTag> reference = tagged_devices(*runs.front());
  for (RunTimings* run : runs) {
    const auto numbers = counterparts_of(tagged_devices(*run), reference);
    if (numbers.empty()) {
      continue;
    }
    Subjects renamed;
    for (auto& [name, subject] : run->by_name) {
      std::string aligned = name;
      if (const std::optional<DeviceTag>& device = subject.device) {
        aligned.replace(device->position, device->number.size(), numbers.at(device->number));
      }
      renamed[aligned] = std::move(subject);
    }
    run->by_name = std::move(renamed);
  }
}

void separate_variants(const AllRuns& runs, std::vector<std::string>& warnings) {
  std::set<std::string> shared_names;
  for (const RunTimings* run : runs) {
    if (run->trace) {
      for (const auto& [name, variants] : run->trace->variants) {
        shared_names.insert(name);
      }
    }
  }
  for (const std::string& name : shared_names) {
    std::vector<Subjects> variants;
    std::ranges::transform(runs, std::back_inserter(variants),
                           [&](const RunTimings* run) { return variants_in(*run, name); });
    if (!share_a_variant(variants)) {
      warnings.push_back(fmt::format(
          "Several kernels share the name {}, and their builds match none on the other side. Its "
          "row holds them all.",
          name));
      continue;
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
      runs[index]->by_name.erase(name);
      for (auto& [label, subject] : variants[index]) {
        runs[index]->by_name[label.empty() ? name : fmt::format("{} [{}]", name, label)] =
            std::move(subject);
      }
    }
  }
}

bool calls_for_operators(const Runs& base, const Runs& changed) {
  constexpr double least_unmatched_share = 0.01;
  return std::ranges::all_of(base, is_mostly_in_operators) &&
         std::ranges::all_of(changed, is_mostly_in_operators) &&
         std::max(unmatched_share(base.front(), changed.front()),
                  unmatched_share(changed.front(), base.front())) >= least_unmatched_share;
}

void group_by_operator(Runs& base, Runs& changed) {
  std::set<std::string> shared = operator_names(base);
  const std::set<std::string> new_names = operator_names(changed);
  std::erase_if(shared, [&](const std::string& name) { return !new_names.contains(name); });
  for (Runs* runs : {&base, &changed}) {
    for (RunTimings& run : *runs) {
      run.by_name = operators_as_subjects(*run.trace, shared);
    }
  }
}

Basis basis_of(const AllRuns& runs) {
  const auto every_run = [&](const std::function<bool(const RunTimings&)>& holds) {
    return std::ranges::all_of(runs, [&](const RunTimings* run) { return holds(*run); });
  };
  if (!every_run([](const RunTimings& run) { return run.trace.has_value(); })) {
    return Basis::call;
  }
  const RunTimings& first = *runs.front();
  // A whole program that takes more steps than before does take that much longer.
  if (every_run([&](const RunTimings& run) {
        return run.trace->has_all_launches && run.trace->ranks == first.trace->ranks;
      })) {
    return Basis::run;
  }
  if (every_run([](const RunTimings& run) { return run.trace->steps > 0; })) {
    const bool are_equal =
        every_run([&](const RunTimings& run) { return run.trace->steps == first.trace->steps; });
    return are_equal ? Basis::run : Basis::step;
  }

  const bool are_equal_windows =
      every_run([&](const RunTimings& run) { return hold_the_same_work(first, run); });
  return are_equal_windows ? Basis::run : Basis::call;
}

}  // namespace kernlap::compare
