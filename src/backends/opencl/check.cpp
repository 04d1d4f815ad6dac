#include "backends/opencl/check.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "backends/opencl/loader.hpp"
#include "backends/opencl/names.hpp"
#include "base/clock.hpp"
#include "base/library.hpp"
#include "base/process.hpp"
#include "base/text/units.hpp"

namespace kernlap::opencl {
namespace {

/// Times a small transfer, and says what the device's stamps are worth.
void check_clock(backends::Diagnosis& diagnosis, cl_device_id device, const std::string& title) {
  const cl_icd_dispatch& api = loader();
  const auto [context, queue] = OpenclQueue(device);
  const std::array<char, 4096> data{};
  const auto buffer = opencl_make("clCreateBuffer", api.clCreateBuffer, api.clReleaseMemObject,
                                  context.get(), 0U, data.size(), nullptr);
  cl_event made = nullptr;
  check_opencl(api.clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, data.size(),
                                        data.data(), 0, nullptr, &made),
               "clEnqueueWriteBuffer");
  const std::shared_ptr<_cl_event> event(made, api.clReleaseEvent);
  api.clFinish(queue.get());
  const auto end_ns =
      opencl_info<cl_ulong>(api.clGetEventProfilingInfo, made, CL_PROFILING_COMMAND_END);
  if (end_ns <= 16 || end_ns == ~cl_ulong{0}) {
    diagnosis.bad(title + " keeps no time; its launches are only counted");
    return;
  }
  const double ahead_ns = static_cast<double>(end_ns) - static_cast<double>(base::monotonic_ns());
  const auto resolution_ns =
      opencl_info<size_t>(api.clGetDeviceInfo, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION);
  diagnosis.good(fmt::format("{} stamps in steps of {}ns, on a clock {} {} the host's", title,
                             resolution_ns, base::format_time(std::abs(ahead_ns)),
                             ahead_ns < 0 ? "behind" : "ahead of"));
}

bool loader_has_started(const std::string& layer) {
  bool (*is_active)() = nullptr;
  return base::Library::loaded(layer).find("kernlap_opencl_is_active", is_active) && is_active();
}

}  // namespace

void check_installation(backends::Diagnosis& diagnosis) {
  const std::string layer = diagnosis.agents().path_of(backend_name);
  if (layer.empty() || !diagnosis.agents().has("preload")) {
    throw Error("kernlap's OpenCL agents are missing; reinstall it");
  }
  base::set_variable("OPENCL_LAYERS", layer);
  diagnosis.begin_step("asking the OpenCL drivers for their devices");
  const std::vector<cl_device_id> devices = opencl_devices();
  if (devices.empty()) {
    throw Error(
        "the loader finds no device; install a driver, such as pocl-opencl-icd, or check "
        "OCL_ICD_VENDORS");
  }
  diagnosis.good(loader_has_started(layer)
                     ? "the loader supports layers"
                     : "the loader has no layers: `kernlap run` works through its preload, but the "
                       "library alone sees no kernels");
  for (std::size_t index = 0; index < devices.size(); ++index) {
    diagnosis.begin_step(fmt::format("timing a transfer on device {}", index));
    const std::string title = fmt::format("device {}, {} (driver {}),", index,
                                          opencl_device_text(devices[index], CL_DEVICE_NAME),
                                          opencl_device_text(devices[index], CL_DRIVER_VERSION));
    diagnosis.attempt([&] { check_clock(diagnosis, devices[index], title); }, title + " fails: ");
  }
}

}  // namespace kernlap::opencl
