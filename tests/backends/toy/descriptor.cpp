// Toy: the API loads the library that TOY_TOOL names, and passes every launch through it.
#include "backends/descriptor.hpp"

#include <array>

#include "backends/diagnosis.hpp"
#include "backends/injector.hpp"
#include "backends/vendor_library.hpp"
#include "names.hpp"
#include "toy_api.hpp"

namespace kernlap::toy {
namespace {

constexpr const char* api_library = "libtoy.so";
constexpr std::array telltale_libraries{api_library};

constexpr std::array run_flags{backends::RunFlag{.name = "--toy-skip-lane-0",
                                                 .help = "Leave the toy's first lane unrecorded",
                                                 .variable = skip_lane_0_variable}};

void load_agent(backends::Injector& injector) {
  injector.name_agent_as_only_tool("TOY_TOOL", backend_name);
}

std::vector<model::Notice> warnings_after_run(const std::vector<std::string>& /*seen_libraries*/,
                                              const backends::AgentFiles& agents) {
  if (agents.has(backend_name)) {
    return {};
  }
  return {{"no_toy_agent", "The program uses Toy, but its agent is not installed."}};
}

void check_installation(backends::Diagnosis& diagnosis) {
  const auto find = backends::finder(base::Library::load(api_library), "Toy library");
  decltype(&toy_device_name) device_name = nullptr;
  find("toy_device_name", device_name);
  diagnosis.good("the Toy library loads");
  diagnosis.begin_step("asking Toy for its device");
  diagnosis.good(std::string("device 0, ") + device_name());
}

}  // namespace

extern constexpr backends::Descriptor descriptor{
    .name = backend_name,
    .title = "Toy",
    .queue_word = queue_word,
    .load_agent = load_agent,
    .run_flags = run_flags,
    .telltale_libraries = telltale_libraries,
    .warnings_after_run = warnings_after_run,
    .check = check_installation,
};

}  // namespace kernlap::toy
