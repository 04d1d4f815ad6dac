#include "cli/agents.hpp"

#include <array>
#include <filesystem>

#include "base/file.hpp"
#include "base/folder.hpp"
#include "base/process.hpp"
#include "kernlap/error.hpp"
#include "record/layout.hpp"

namespace kernlap::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::pair<const char*, const char*>, 2> injections{
    {{"cuda", "CUDA_INJECTION64_PATH"}, {"nvtx", "NVTX_INJECTION64_PATH"}}};

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

/// The lists in LD_PRELOAD and OPENCL_LAYERS cannot quote, so such a folder is reached by a link.
std::string listable(const std::string& path, const std::string& session) {
  if (path.find_first_of(" :$") == std::string::npos) {
    return path;
  }
  base::make_link(fs::path(path).parent_path().string(), session + "/lib");
  return session + "/lib/" + fs::path(path).filename().string();
}

}  // namespace

std::string find_agent(const std::string& name) {
  const fs::path folder = fs::path(base::executable_path()).parent_path();
  for (const char* relative : {KERNLAP_BIN_TO_LIB, "../lib"}) {
    const fs::path path = (folder / relative / ("libkernlap_" + name + ".so")).lexically_normal();
    if (base::exists(path.string())) {
      return path.string();
    }
  }
  return {};
}

base::Variables agent_variables(const std::string& session, bool preload) {
  const auto agent = [&](const std::string& name) {
    const std::string path = find_agent(name);
    if (path.empty()) {
      throw Error("libkernlap_" + name + ".so is not in the lib folder beside " +
                  base::executable_path() + "; reinstall kernlap");
    }
    return listable(path, session);
  };
  const auto in_front = [](const std::string& path, const char* variable) {
    const std::string own = base::variable(variable);
    return own.starts_with(path) ? own : joined(path, own);
  };
  // The first layer is the one nearest the driver, so the user's own see what the program does.
  const std::string layers = in_front(agent("opencl"), "OPENCL_LAYERS");
  base::Variables variables{{record::session_variable, session},
                            {"OPENCL_LAYERS", layers},
                            {"KERNLAP_OPENCL_LAYERS", layers}};
  // Each of these takes one tool. Where the user has named another, it stays, and run warns.
  for (const auto& [name, variable] : injections) {
    const std::string own = base::variable(variable);
    if (!find_agent(name).empty() &&
        (own.empty() || own.find("libkernlap_") != std::string::npos)) {
      variables.emplace_back(variable, agent(name));
    }
  }
  if (preload) {
    variables.emplace_back("LD_PRELOAD", in_front(agent("preload"), "LD_PRELOAD"));
    // AddressSanitizer refuses to start unless its own library comes first.
    variables.emplace_back("ASAN_OPTIONS", in_front("verify_asan_link_order=0", "ASAN_OPTIONS"));
  }
  return variables;
}

std::vector<model::Notice> agent_warnings(const std::string& session) {
  std::vector<model::Notice> warnings;
  for (const auto& [name, variable] : injections) {
    if (const std::string own = base::variable(variable);
        !own.empty() && own.find("libkernlap_") == std::string::npos) {
      warnings.push_back(
          {"other_tool", (variable + (" names another tool, " + own))
                             .append(", so what it gets is not recorded. Unset it.")});
    }
  }
  if (base::exists(session + "/hip")) {
    warnings.push_back({"hip_not_captured",
                        "The program uses HIP. Its kernels are not recorded: only its kernlap "
                        "zones, timers and markers are."});
  }
  if (base::exists(session + "/cuda") && find_agent("cuda").empty()) {
    warnings.push_back({"no_cuda_agent",
                        "The program uses CUDA, but this kernlap was built with KERNLAP_CUDA=OFF, "
                        "so its kernels are not recorded."});
  }
  if (base::exists(session + "/cudart") && !base::exists(session + "/cuda")) {
    warnings.push_back(
        {"no_cuda_driver",
         "The program has the CUDA runtime, but never loaded a CUDA driver. Is one installed?"});
  }
  return warnings;
}

}  // namespace kernlap::cli
