#include "collect/catalog_builder.hpp"

#include <charconv>
#include <limits>

#include "base/clock.hpp"
#include "base/process.hpp"
#include "model/limits.hpp"

namespace kernlap::collect {
namespace {

constexpr std::size_t budget_bytes = model::max_catalog_bytes / 2;
constexpr std::size_t entry_bytes = 64;

/// The rank that Open MPI, MPICH or Slurm gave this process. Slurm comes last, because mpirun in a
/// batch job hands the job's own number to every rank.
std::optional<std::int64_t> find_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const std::string text = base::variable(name);
    std::int64_t rank = -1;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rank);
    if (error == std::errc() && end == text.data() + text.size() && rank >= 0) {
      return rank;
    }
  }
  return std::nullopt;
}

}  // namespace

bool CatalogBuilder::is_full() const {
  return bytes_ > budget_bytes;
}

model::Id CatalogBuilder::name(std::string_view text) {
  std::string key(text.substr(0, model::max_name_bytes));
  if (const auto found = names_.find(key); found != names_.end()) {
    return found->second;
  }
  if (is_full()) {
    return 0;
  }
  bytes_ += key.size() + entry_bytes;
  const model::Id id = catalog.names.add(key);
  return names_[std::move(key)] = id;
}

model::Id CatalogBuilder::zone(model::Id parent, model::Id name) {
  const std::uint64_t key = std::uint64_t{parent} << 32 | name;
  if (const auto found = zones_.find(key); found != zones_.end()) {
    return found->second;
  }
  if (is_full()) {
    return parent;
  }
  bytes_ += entry_bytes;
  return zones_[key] = catalog.zones.add({parent, name});
}

bool CatalogBuilder::is_full_of_stacks() const {
  constexpr std::size_t most_entries = 1 << 19;
  return frames_.size() + stacks_.size() >= most_entries;
}

model::Id CatalogBuilder::frame(const model::Frame& frame) {
  const std::array<std::uint64_t, 5> key{frame.function, frame.file, frame.line, frame.module,
                                         frame.module_offset};
  if (const auto found = frames_.find(key); found != frames_.end()) {
    return found->second;
  }
  return is_full_of_stacks() ? 0 : frames_[key] = catalog.frames.add(frame);
}

model::Id CatalogBuilder::stack(model::Id caller, model::Id frame) {
  const std::uint64_t key = std::uint64_t{caller} << 32 | frame;
  if (const auto found = stacks_.find(key); found != stacks_.end()) {
    return found->second;
  }
  return is_full_of_stacks() ? 0 : stacks_[key] = catalog.stacks.add({caller, frame});
}

model::BackendId CatalogBuilder::backend(const model::Backend& backend) {
  for (model::Id id = 1; id < catalog.backends.end_id(); ++id) {
    if (catalog.backends[id].name == backend.name) {
      return static_cast<model::BackendId>(id);
    }
  }
  if (catalog.backends.end_id() > std::numeric_limits<model::BackendId>::max()) {
    return 0;
  }
  return static_cast<model::BackendId>(catalog.backends.add(backend));
}

model::Id CatalogBuilder::device(const model::Device& device) {
  for (model::Id id = 1; id < catalog.devices.end_id(); ++id) {
    const model::Device& known = catalog.devices[id];
    if (known.backend == device.backend && known.key == device.key && known.name == device.name) {
      return id;
    }
  }
  return catalog.devices.add(device);
}

model::Id CatalogBuilder::program(const model::Program& program) {
  const auto [place, is_new] = programs_.try_emplace({program.source_hash, program.options});
  if (is_new) {
    place->second = catalog.programs.add(program);
  }
  return place->second;
}

model::Run describe_run(std::vector<std::string> command) {
  return {.kernlap_version = KERNLAP_VERSION,
          .host = base::host_name(),
          .boot_id = base::boot_id(),
          .command = std::move(command),
          .rank = find_rank(),
          .start_ns = base::monotonic_ns(),
          .start_unix_ns = base::unix_ns()};
}

}  // namespace kernlap::collect
