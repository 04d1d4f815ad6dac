// Hands a timeline to Perfetto's viewer. A page cannot read files, so the viewer fetches it from
// the loopback interface, at the one port that its security policy allows.
#include <fmt/core.h>

#include <memory>
#include <random>

#include "base/child.hpp"
#include "base/file.hpp"
#include "base/loopback.hpp"
#include "base/options/values.hpp"
#include "base/process.hpp"
#include "cli/agents.hpp"
#include "cli/commands.hpp"
#include "cli/export.hpp"
#include "cli/temporary_folder.hpp"
#include "kernlap/error.hpp"

namespace kernlap::cli {
namespace {

struct OpenOptions {
  InputOptions input;
  std::string viewer = "https://ui.perfetto.dev";
  std::string port = "9001";
  bool no_browser = false;
};

/// Anyone on this machine can connect, so only a request that knows the name gets the trace.
std::string secret_name() {
  std::random_device random;
  return fmt::format("/{:08x}{:08x}{:08x}{:08x}.pftrace", random(), random(), random(), random());
}

/// The file has no name any more, so nothing is left behind, however the program ends.
base::File export_timeline(const InputOptions& input) {
  const TemporaryFolder folder;
  export_traces(input, exports::format_named("perfetto"), folder / "timeline");
  return {folder / "timeline", base::File::Mode::read};
}

std::unique_ptr<base::LoopbackServer> listen_on(const std::string& port) {
  const auto number =
      static_cast<int>(std::min<std::int64_t>(base::parse_count("--port", port), 65536));
  const std::string path = installed_agents().path_of("loopback");
  if (path.empty()) {
    throw Error("libkernlap_loopback.so is not in kernlap's lib folder; install kernlap again");
  }
  const base::Library module = base::Library::load(path);
  decltype(&kernlap_new_loopback_server) new_server = nullptr;
  if (!module || !module.find("kernlap_new_loopback_server", new_server)) {
    throw Error(fmt::format("cannot load {}: {}", path, module.error()));
  }
  std::unique_ptr<base::LoopbackServer> server(new_server(number));
  if (server->port() == 0) {
    throw Error(
        fmt::format("cannot listen on port {}: {}; end what uses it, or export the timeline and "
                    "open the file in the viewer",
                    port, base::last_error()));
  }
  return server;
}

int open_timeline(const OpenOptions& options) {
  const std::unique_ptr<base::LoopbackServer> server = listen_on(options.port);
  const base::File timeline = export_timeline(options.input);

  const std::string name = secret_name();
  const std::string viewer = options.viewer.substr(0, options.viewer.find_last_not_of('/') + 1);
  const std::string address =
      fmt::format("{}/#!/?url=http://127.0.0.1:{}{}", viewer, server->port(), name);
  fmt::print("{}\n", address);
  std::fflush(stdout);
  std::fputs(
      "Waiting for a browser to open that address. The trace stays on this machine. Ctrl-C gives "
      "up.\n",
      stderr);
  if (!options.no_browser) {
    base::run_quietly({"/bin/sh", "-c", R"("${BROWSER:-xdg-open}" "$1" &)", "sh", address},
                      "/dev/null");
  }
  server->serve_once(name, viewer.substr(0, viewer.find('/', viewer.find("//") + 2)), timeline);
  return 0;
}

}  // namespace

base::Subcommand open_command() {
  const auto options = std::make_shared<OpenOptions>();
  base::Subcommand command{
      .name = "open",
      .help = "Show the timeline in Perfetto, in your browser",
      .examples = "  kernlap open app.klap\n  kernlap open traces/ --from 2s --to 3s",
      .options =
          {{"--no-browser", &options->no_browser, "",
            "Only print the address; from another machine, use `ssh -L 9001:127.0.0.1:9001`"},
           {"--viewer", &options->viewer, "URL",
            "Use your own copy of Perfetto's viewer, at this address"},
           {"--port", &options->port, "N",
            "With --viewer, serve the trace on this port; 0 takes any free one"}},
      .execute = [options] { return open_timeline(*options); }};
  options->input.add_to(command);
  return command;
}

}  // namespace kernlap::cli
