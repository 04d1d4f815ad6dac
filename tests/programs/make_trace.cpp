// Writes a trace of any size without running anything.
//   make_trace FILE LAUNCHES KERNELS [RANK HOST WALL_CLOCK_OFFSET_NS]
// Launch n takes 1,000 + n % 1,000 ns.
#include <fstream>
#include <string>

#include "trace/writer.hpp"

int main(int count, char** words) {
  namespace trace = kernlap::trace;
  std::ofstream file(words[1], std::ios::binary);
  trace::Writer writer([&](std::string_view bytes) { file << bytes; });
  const std::int64_t launches = std::stoll(words[2]);
  const std::int64_t kernels = std::stoll(words[3]);
  trace::Catalog catalog;
  const bool is_rank = count > 6;
  catalog.runs.add({.host = is_rank ? words[5] : "host",
                    .command = {"made"},
                    .rank = is_rank ? std::optional(std::stoll(words[4])) : std::nullopt,
                    .start_unix_ns = is_rank ? std::stoll(words[6]) : 0});
  catalog.threads.add({catalog.processes.add({1, 100, "made"}), 100, "made"});
  catalog.queues.add(
      {1, catalog.devices.add({.run = 1, .backend = trace::Backend::opencl, .name = "Made GPU"}),
       1});
  const trace::Id call = catalog.names.add("clEnqueueNDRangeKernel");
  trace::Batch batch;
  for (std::int64_t kernel = 0; kernel < kernels; ++kernel) {
    batch.sites.push_back(
        {.backend = trace::Backend::opencl,
         .dimensions = 1,
         .name = catalog.names.add("convolution_backward_variant_" + std::to_string(kernel)),
         .call = call,
         .thread = 1,
         .queue = 1,
         .device = 1,
         .global = {4096}});
  }
  std::int64_t ns = 0;
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    const std::int64_t jitter = launch * 2654435761 % 251;
    batch.commands.push_back({static_cast<std::uint32_t>(launch % kernels), trace::Status::timed,
                              ns, ns + 300 + jitter, ns + 100, ns + 200 + jitter, ns + 500,
                              ns + 1500 + (launch % 1000)});
    ns = batch.commands.back().end_ns;
    if (batch.commands.size() == 16384 || launch + 1 == launches) {
      writer.on_batch(catalog, batch);
      batch.commands.clear();
    }
  }
  writer.on_progress(catalog, {.now_ns = ns, .ended = true, .exit_status = 0});
}
