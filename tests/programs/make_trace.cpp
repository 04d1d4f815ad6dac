// Writes a trace of any size without running anything.
//   make_trace FILE LAUNCHES KERNELS [RANK HOST WALL_CLOCK_OFFSET_NS] [SETTING=NUMBER...]
// Launch n takes 1,000 + n % 1,000 ns. Launches take turns over the kernels, and likewise over each
// of these, of which there is one unless a setting gives more:
//   queues=N  processes=N  sizes=N  programs=N (each is built once; none unless given)
// `device=N` tells the trace's device from that of other traces, and `marks=N` adds N instants
// whose values are 0.5, 1.5 and so on. With `templates=1`, all kernels are instances of one
// template. `extras=1` adds a host sample with a stack and attributes, and a wait for launch 0.
// Each launch starts `delay=N` ns after its call, or else 500. With `waits=1`, the host waits for
// it.
// With `paused=1`, the time from 100 to 200 ns after the end of the first launch is not recorded.
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "klap/writer.hpp"
#include "model/builder.hpp"

namespace {

namespace klap = kernlap::klap;
namespace model = kernlap::model;
using Settings = std::map<std::string, std::int64_t>;

model::Run describe_run(const std::vector<std::string>& words) {
  model::Run run{.host = "host", .command = {"made"}};
  if (words.size() > 5) {
    run.rank = std::stoll(words[3]);
    run.host = words[4];
    run.start_unix_ns = std::stoll(words[5]);
  }
  return run;
}

/// Returns a site for each queue, which lacks only the kernel's name, program and size.
std::vector<model::Site> add_queues(model::Builder& builder, const Settings& settings) {
  const model::BackendId backend = builder.backend({"opencl", "queue"});
  const model::Id device = builder.device(
      {.backend = backend, .name = "Made GPU", .key = std::to_string(settings.at("device"))});
  std::vector<model::Site> sites;
  for (std::int64_t pid = 100; pid < 100 + settings.at("processes"); ++pid) {
    const model::Id process = builder.process(pid, "made");
    for (std::int64_t number = 1; number <= settings.at("queues"); ++number) {
      sites.push_back({.backend = backend,
                       .dimensions = 1,
                       .call = builder.name("clEnqueueNDRangeKernel"),
                       .thread = builder.thread(process, pid, "made"),
                       .queue = builder.queue(process, device, number),
                       .device = device});
    }
  }
  return sites;
}

std::vector<model::Id> add_kernel_names(model::Builder& builder, std::int64_t count,
                                        bool are_templates) {
  std::vector<model::Id> names;
  for (std::int64_t kernel = 0; kernel < count; ++kernel) {
    const std::string number = std::to_string(kernel);
    names.push_back(builder.name(are_templates ? "void convolve<float, " + number + ">(float*)"
                                               : "convolution_backward_variant_" + number));
  }
  return names;
}

void add_extras(model::Builder& builder, const model::Site& queue) {
  model::Site sample = builder.span_site(model::Kind::host_sample, "sample", queue.thread);
  sample.stack = builder.stack(0, {.function = builder.name("main"), .line = 42});
  sample.attributes = builder.attributes({{"shape", "8x8"}});
  builder.add_span(sample, 0, 0);
  constexpr model::CallId wait_id = model::CallId{1} << 40;
  builder.add_span(builder.span_site(model::Kind::wait, "clWaitForEvents", queue.thread),
                   {.begin_ns = 400, .end_ns = 1600, .id = wait_id});
  builder.add_dependency({.kind = model::DependencyKind::host_wait,
                          .backend = queue.backend,
                          .process = builder.catalog().threads[queue.thread].process,
                          .waiter = wait_id,
                          .awaited = 1});
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<std::string> words;
  Settings settings{{"queues", 1},  {"processes", 1}, {"sizes", 1},     {"programs", 0},
                    {"device", 0},  {"marks", 0},     {"templates", 0}, {"extras", 0},
                    {"delay", 500}, {"waits", 0},     {"paused", 0}};
  for (const std::string& word : std::vector<std::string>(arguments + 1, arguments + count)) {
    if (const std::size_t equals = word.find('='); !words.empty() && equals != std::string::npos) {
      settings.at(word.substr(0, equals)) = std::stoll(word.substr(equals + 1));
    } else {
      words.push_back(word);
    }
  }
  std::ofstream file(words.at(0), std::ios::binary);
  klap::TraceWriter writer([&](std::string_view bytes) { file << bytes; });
  model::Builder builder(describe_run(words), writer);
  const std::vector<model::Id> names =
      add_kernel_names(builder, std::stoll(words.at(2)), settings["templates"] != 0);
  const std::vector<model::Site> queues = add_queues(builder, settings);
  const model::Id thread = queues.front().thread;

  std::int64_t now_ns = 0;
  std::vector<model::Id> programs;
  for (std::int64_t variant = 0; variant < settings["programs"]; ++variant, now_ns += 10) {
    model::Site site = builder.span_site(model::Kind::build, "build", thread);
    site.program = builder.program({1, "-DVARIANT=" + std::to_string(variant)});
    programs.push_back(site.program);
    builder.add_span(site, now_ns, now_ns + 10);
  }
  for (std::int64_t index = 0; index < settings["marks"]; ++index, ++now_ns) {
    model::Site site = builder.span_site(model::Kind::instant, "mark", thread);
    site.flags = model::Site::has_value;
    builder.add_span(
        site, {.begin_ns = now_ns, .end_ns = now_ns, .value = static_cast<double>(index) + 0.5});
  }
  const std::int64_t launches = std::stoll(words.at(1));
  const std::int64_t sizes = settings["sizes"];
  const std::int64_t delay_ns = settings["delay"];
  const bool waits = settings["waits"] != 0;
  for (std::int64_t launch = 0; launch < launches; ++launch) {
    model::Site site = queues[launch % queues.size()];
    site.name = names[launch % names.size()];
    site.program = programs.empty() ? 0 : programs[launch % programs.size()];
    site.global[0] = 4096 * (1 + (launch % sizes));
    const std::int64_t jitter_ns = launch * 2654435761 % 251;
    const std::int64_t end_ns = now_ns + delay_ns + 1000 + (launch % 1000);
    builder.add_command(site, {.status = model::Status::timed,
                               .call_begin_ns = now_ns,
                               .call_end_ns = now_ns + 300 + jitter_ns,
                               .queued_ns = now_ns + 100,
                               .submit_ns = now_ns + 200 + jitter_ns,
                               .start_ns = now_ns + delay_ns,
                               .end_ns = end_ns,
                               .id = static_cast<model::CallId>(launch) + 1});
    if (waits) {
      builder.add_span(builder.span_site(model::Kind::wait, "clFinish", site.thread), now_ns + 600,
                       end_ns);
    }
    now_ns = end_ns;
  }
  if (settings["paused"] != 0) {
    builder.add_span(builder.span_site(model::Kind::unrecorded, "", 0), delay_ns + 1100,
                     delay_ns + 1200);
  }
  if (settings["extras"] != 0) {
    add_extras(builder, queues.front());
  }
  builder.finish({.now_ns = now_ns, .exit_status = 0});
}
