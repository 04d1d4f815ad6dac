#include <fmt/core.h>

#include <array>
#include <memory>

#include "backends/cuda/cupti_search.hpp"
#include "base/counters.hpp"
#include "base/folder.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "base/text/units.hpp"
#include "cli/agents.hpp"
#include "cli/commands.hpp"
#include "collect/session.hpp"
#include "kernlap/error.hpp"
#include "library/cuda_driver.hpp"
#include "library/hip_runtime.hpp"
#include "library/opencl_loader.hpp"
#include "report/document.hpp"

namespace kernlap::cli {
namespace {

class Diagnosis {
 public:
  void good(std::string text) { document.emplace_back(report::Paragraph{std::move(text), "ok:"}); }
  void bad(std::string text) {
    document.emplace_back(report::Paragraph{std::move(text), "no:", true});
  }

  /// What the check throws is its finding.
  void attempt(auto check, const std::string& subject = "") {
    try {
      check();
    } catch (const Error& error) {
      bad(subject + error.what());
    }
  }

  report::Document document;
};

void check_machine(Diagnosis& diagnosis) {
  diagnosis.good(base::best_tick_source() == base::TickSource::cycles
                     ? "host times come from the cycle counter, which the kernel trusts"
                     : "host times come from the monotonic clock; the cycle counter is not in use");
  const base::HardwareCounter counter(base::HardwareCounter::Quantity::cycles);
  counter.read() ? diagnosis.good("hardware counters can be read")
                 : diagnosis.bad("hardware counters: " + counter.cause());
  const collect::Session session;
  const std::string root = session.path().substr(0, session.path().rfind('/'));
  diagnosis.good(fmt::format("rings go to {}, which has {} free", root,
                             base::format_bytes(base::free_bytes(root))));
}

/// Times a small transfer, and says what the device's stamps are worth.
void check_opencl_clock(Diagnosis& diagnosis, cl_device_id device, const std::string& title) {
  const cl_icd_dispatch& api = library::opencl();
  const auto [context, queue] = library::OpenclQueue(device);
  const std::array<char, 4096> data{};
  const auto buffer =
      library::opencl_make("clCreateBuffer", api.clCreateBuffer, api.clReleaseMemObject,
                           context.get(), 0U, data.size(), nullptr);
  cl_event made = nullptr;
  library::check_opencl(api.clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, data.size(),
                                                 data.data(), 0, nullptr, &made),
                        "clEnqueueWriteBuffer");
  const std::shared_ptr<_cl_event> event(made, api.clReleaseEvent);
  api.clFinish(queue.get());
  const auto end_ns =
      library::opencl_info<cl_ulong>(api.clGetEventProfilingInfo, made, CL_PROFILING_COMMAND_END);
  if (end_ns <= 16 || end_ns == ~cl_ulong{0}) {
    diagnosis.bad(title + " keeps no time; its launches are only counted");
    return;
  }
  const double ahead_ns = static_cast<double>(end_ns) - static_cast<double>(base::monotonic_ns());
  const auto resolution_ns = library::opencl_info<size_t>(api.clGetDeviceInfo, device,
                                                          CL_DEVICE_PROFILING_TIMER_RESOLUTION);
  diagnosis.good(fmt::format("{} stamps in steps of {}ns, on a clock {} {} the host's", title,
                             resolution_ns, base::format_time(std::abs(ahead_ns)),
                             ahead_ns < 0 ? "behind" : "ahead of"));
}

void check_opencl_setup(Diagnosis& diagnosis) {
  const std::string layer = find_agent("opencl");
  if (layer.empty() || find_agent("preload").empty()) {
    throw Error("kernlap's OpenCL agents are missing; reinstall it");
  }
  base::set_variable("OPENCL_LAYERS", layer);
  const std::vector<cl_device_id> devices = library::opencl_devices();
  if (devices.empty()) {
    throw Error(
        "the loader finds no device; install a driver, such as pocl-opencl-icd, or check "
        "OCL_ICD_VENDORS");
  }
  bool (*is_active)() = nullptr;
  diagnosis.good(base::Library::loaded(layer).find("kernlap_opencl_is_active", is_active) &&
                         is_active()
                     ? "the loader supports layers"
                     : "the loader has no layers: `kernlap run` works through its preload, but the "
                       "library alone sees no kernels");
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const std::string title =
        fmt::format("device {}, {} (driver {}),", index,
                    library::opencl_device_text(devices[index], CL_DEVICE_NAME),
                    library::opencl_device_text(devices[index], CL_DRIVER_VERSION));
    diagnosis.attempt([&] { check_opencl_clock(diagnosis, devices[index], title); },
                      title + " fails: ");
  }
}

void list_devices(Diagnosis& diagnosis, const auto& api) {
  int count = 0;
  api.check(api.device_count(&count), "counting devices");
  for (int device = 0; device < count; ++device) {
    diagnosis.good(fmt::format("device {}, {}", device, api.name_of(device)));
  }
}

void check_cupti(Diagnosis& diagnosis) {
  const cuda_agent::FoundCupti cupti = cuda_agent::find_cupti();
  if (cupti.version != 0) {
    diagnosis.good(fmt::format("CUPTI version {} at {}", cupti.version, cupti.path));
  } else if (cupti.major != 0) {
    diagnosis.good(fmt::format("the CUPTI of CUDA {} is at {}", cupti.major, cupti.path));
  }
  if (cupti.is_usable) {
    diagnosis.good(cupti.warning_code != nullptr ? cupti.warning : "kernlap knows its records");
  } else {
    diagnosis.bad(cupti.warning);
  }
}

void check_cuda(Diagnosis& diagnosis) {
  if (find_agent("cuda").empty()) {
    diagnosis.bad(
        "this kernlap was built without its CUDA agent: timers and markers work, but kernels are "
        "not captured");
  }
  check_cupti(diagnosis);
  find_agent("nvtx").empty()
      ? diagnosis.bad("NVTX is not captured, as this kernlap was built without its headers")
      : diagnosis.good("NVTX ranges become zones");
  list_devices(diagnosis, library::cuda_driver());
}

void check_hip(Diagnosis& diagnosis) {
  diagnosis.bad("kernels are not captured; zones, timers and markers are");
  list_devices(diagnosis, library::hip_runtime());
}

int diagnose() {
  Diagnosis diagnosis;
  for (const auto& [title, check] : {std::pair("kernlap " KERNLAP_VERSION, &check_machine),
                                     {"OpenCL", check_opencl_setup},
                                     {"CUDA", check_cuda},
                                     {"HIP", check_hip}}) {
    diagnosis.document.emplace_back(report::Heading{title});
    diagnosis.attempt([&, run = check] { run(diagnosis); });
  }
  std::fputs(report::to_text(diagnosis.document, report::style_for(stdout)).c_str(), stdout);
  return 0;
}

}  // namespace

base::Subcommand doctor_command() {
  return {.name = "doctor",
          .help = "Show the devices and clocks, and which back ends work here",
          .examples = "  kernlap doctor",
          .execute = diagnose};
}

}  // namespace kernlap::cli
