// Writes a trace of any size without running anything.
//   make_trace FILE LAUNCHES KERNELS [RANK HOST WALL_CLOCK_OFFSET_NS] [SETTING=NUMBER...]
// Launch n takes 1,000 + n % 1,000 ns. Launches take turns over the kernels, and likewise over each
// of these, of which there is one unless a setting gives more:
//   queues=N  processes=N  sizes=N  programs=N (each is built once; none unless given)
// `device=N` tells the trace's device from that of other traces, and `marks=N` adds N instants
// whose values are 0.5, 1.5 and so on. With `templates=1`, all kernels are instances of one
// template.
#include <fstream>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "klap/writer.hpp"

namespace {

namespace klap = kernlap::klap;
namespace model = kernlap::model;
using Settings = std::map<std::string, std::int64_t>;

/// Gathers events into batches that list only the sites that they use, as the collector does.
class BatchWriter {
 public:
  BatchWriter(klap::TraceWriter& writer, const model::Catalog& catalog)
      : writer_(writer), catalog_(catalog) {}

  void add(const model::Site& site, model::Command command) {
    add_to(batch_.commands, site, command);
  }
  void add(const model::Site& site, model::Span span) { add_to(batch_.spans, site, span); }

  void flush() {
    if (batch_.size() != 0) {
      writer_.on_batch(catalog_, batch_);
    }
    batch_.clear();
    places_.clear();
  }

 private:
  void add_to(auto& events, const model::Site& site, auto event) {
    const auto [place, is_new] = places_.try_emplace(site, batch_.sites.size());
    if (is_new) {
      batch_.sites.push_back(site);
    }
    event.site = place->second;
    events.push_back(event);
    if (batch_.size() == 16384) {
      flush();
    }
  }

  klap::TraceWriter& writer_;
  const model::Catalog& catalog_;
  model::Batch batch_;
  std::unordered_map<model::Site, std::uint32_t, model::SiteHash> places_;
};

/// Kernel n has the name with id n + 1, and process n has the thread with id n + 1.
model::Catalog make_catalog(const std::vector<std::string>& words, const Settings& settings) {
  model::Catalog catalog;
  const bool is_rank = words.size() > 5;
  catalog.runs.add({.host = is_rank ? words[4] : "host",
                    .command = {"made"},
                    .rank = is_rank ? std::optional(std::stoll(words[3])) : std::nullopt,
                    .start_unix_ns = is_rank ? std::stoll(words[5]) : 0});
  catalog.devices.add(
      {.run = 1, .backend = 1, .name = "Made GPU", .key = std::to_string(settings.at("device"))});
  for (std::int64_t kernel = 0; kernel < std::stoll(words[2]); ++kernel) {
    const std::string number = std::to_string(kernel);
    catalog.names.add(settings.at("templates") != 0 ? "void convolve<float, " + number + ">(float*)"
                                                    : "convolution_backward_variant_" + number);
  }
  for (std::int64_t pid = 100; pid < 100 + settings.at("processes"); ++pid) {
    const model::Id process = catalog.processes.add({1, pid, "made"});
    catalog.threads.add({process, pid, "made"});
    for (std::int64_t queue = 1; queue <= settings.at("queues"); ++queue) {
      catalog.queues.add({process, 1, static_cast<std::uint64_t>(queue)});
    }
  }
  for (std::int64_t program = 0; program < settings.at("programs"); ++program) {
    catalog.programs.add({1, "-DVARIANT=" + std::to_string(program)});
  }
  return catalog;
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<std::string> words;
  Settings settings{{"queues", 1}, {"processes", 1}, {"sizes", 1},    {"programs", 0},
                    {"device", 0}, {"marks", 0},     {"templates", 0}};
  for (const std::string& word : std::vector<std::string>(arguments + 1, arguments + count)) {
    if (const std::size_t equals = word.find('='); !words.empty() && equals != std::string::npos) {
      settings.at(word.substr(0, equals)) = std::stoll(word.substr(equals + 1));
    } else {
      words.push_back(word);
    }
  }
  std::ofstream file(words.at(0), std::ios::binary);
  klap::TraceWriter writer([&](std::string_view bytes) { file << bytes; });
  const std::int64_t launches = std::stoll(words.at(1));
  const std::int64_t kernels = std::stoll(words.at(2));
  const std::int64_t queues = settings["queues"];
  const std::int64_t processes = settings["processes"];
  const std::int64_t sizes = settings["sizes"];
  const std::int64_t programs = settings["programs"];
  model::Catalog catalog = make_catalog(words, settings);
  const model::Id call = catalog.names.add("clEnqueueNDRangeKernel");
  const model::Id build = catalog.names.add("build");
  const model::Id mark = catalog.names.add("mark");

  BatchWriter batches(writer, catalog);
  std::int64_t ns = 0;
  for (model::Id program = 1; program <= programs; ++program, ns += 10) {
    batches.add({.kind = model::Kind::build, .name = build, .thread = 1, .program = program},
                model::Span{.begin_ns = ns, .end_ns = ns + 10});
  }
  for (std::int64_t index = 0; index < settings["marks"]; ++index, ++ns) {
    batches.add(
        {.kind = model::Kind::instant, .flags = model::Site::has_value, .name = mark, .thread = 1},
        model::Span{.begin_ns = ns, .end_ns = ns, .value = static_cast<double>(index) + 0.5});
  }
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    const auto turn = [&](std::int64_t among) {
      return static_cast<model::Id>(among == 0 ? 0 : 1 + (launch % among));
    };
    const model::Id queue = turn(processes * queues);
    const std::int64_t jitter = launch * 2654435761 % 251;
    const std::int64_t end_ns = ns + 1500 + (launch % 1000);
    batches.add({.backend = 1,
                 .dimensions = 1,
                 .name = turn(kernels),
                 .call = call,
                 .thread = catalog.queues[queue].process,
                 .queue = queue,
                 .device = 1,
                 .program = turn(programs),
                 .global = {std::uint64_t{4096} * turn(sizes)}},
                model::Command{0, model::Status::timed, ns, ns + 300 + jitter, ns + 100,
                               ns + 200 + jitter, ns + 500, end_ns});
    ns = end_ns;
  }
  batches.flush();
  writer.on_progress(catalog, {.now_ns = ns, .ended = true, .exit_status = 0});
}
