#include "backends/opencl/bench/source_target.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <sstream>

#include "backends/opencl/device.hpp"
#include "base/text/units.hpp"

namespace kernlap::opencl {
namespace {

using backends::LimitExceeded;
using backends::WorkSize;

class OpenclBuffer final : public backends::SourceBuffer {
 public:
  OpenclBuffer(const OpenclDevice& device, std::uint64_t bytes)
      : queue_(device.queue()),
        memory_(opencl_make("allocating a buffer", loader().clCreateBuffer,
                            loader().clReleaseMemObject, device.context(),
                            cl_mem_flags{CL_MEM_READ_WRITE}, bytes, nullptr)) {}

  void write(std::span<const std::byte> bytes) override {
    check_opencl(loader().clEnqueueWriteBuffer(queue_, handle(), CL_TRUE, 0, bytes.size(),
                                               bytes.data(), 0, nullptr, nullptr),
                 "writing a buffer");
  }
  void read(std::span<std::byte> bytes) override {
    check_opencl(loader().clEnqueueReadBuffer(queue_, handle(), CL_TRUE, 0, bytes.size(),
                                              bytes.data(), 0, nullptr, nullptr),
                 "reading a buffer");
  }
  [[nodiscard]] cl_mem handle() const { return memory_.get(); }

 private:
  cl_command_queue queue_;
  std::shared_ptr<_cl_mem> memory_;
};

/// A driver that keeps no information on arguments leaves the type empty.
backends::KernelParameter describe_parameter(cl_kernel kernel, cl_uint index) {
  const cl_icd_dispatch& api = loader();
  const auto text = [&](cl_uint what) {
    return opencl_text(
        [&](auto... rest) { return api.clGetKernelArgInfo(kernel, index, what, rest...); });
  };
  cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
  api.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                         nullptr);
  cl_kernel_arg_type_qualifier qualifiers = 0;
  api.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                         &qualifiers, nullptr);
  const std::string name = text(CL_KERNEL_ARG_NAME);
  const std::string type = text(CL_KERNEL_ARG_TYPE_NAME);
  return {.name = name.empty() ? fmt::format("arg{}", index) : name,
          .type = type.substr(0, type.find('*')),
          .is_pointer = type.ends_with('*'),
          .is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL,
          .is_read_only = space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                          (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0};
}

class OpenclKernel final : public backends::SourceKernel {
 public:
  OpenclKernel(const OpenclDevice& device, cl_program program, const std::string& kernel_name)
      : device_(device),
        kernel_(opencl_make("clCreateKernel", api_.clCreateKernel, api_.clReleaseKernel, program,
                            kernel_name.c_str())) {
    name = kernel_name;
    const auto count =
        opencl_info<cl_uint>(api_.clGetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
      parameters.push_back(describe_parameter(kernel_.get(), index));
    }
  }

  /// The size that the kernel requires with reqd_work_group_size, if any.
  [[nodiscard]] WorkSize usual_local_size(const WorkSize& global) const override {
    const auto required = group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<size_t, 3>{});
    if (required[0] == 0) {
      return {};
    }
    const WorkSize whole(required.begin(), required.end());
    WorkSize local(whole.begin(), whole.begin() + std::ssize(global));
    if (backends::items_in(local) != backends::items_in(whole)) {
      throw LimitExceeded(
          fmt::format("the kernel requires the local size {}, which has more dimensions than the "
                      "global size",
                      backends::work_size_text(whole)));
    }
    return local;
  }

  void prepare(backends::KernelLaunchPlan plan) override {
    if (plan.shared_bytes != 0) {
      throw Error("--shared is not for OpenCL; give a local pointer its length with --arg");
    }
    plan_ = std::move(plan);
    if (const WorkSize required = usual_local_size(plan_.global);
        !required.empty() && required != plan_.local) {
      throw LimitExceeded("the kernel requires the local size " +
                          backends::work_size_text(required));
    }
    require_local_memory();
    for (cl_uint index = 0; index < plan_.arguments.size(); ++index) {
      set_argument(index);
    }
    global_.assign(plan_.global.begin(), plan_.global.end());
    local_.assign(plan_.local.begin(), plan_.local.end());
  }

  void launch() override {
    const cl_int code = api_.clEnqueueNDRangeKernel(
        device_.queue(), kernel_.get(), static_cast<cl_uint>(global_.size()), nullptr,
        global_.data(), local_.empty() ? nullptr : local_.data(), 0, nullptr, nullptr);
    // Some devices take a local size that does not divide the global one, so the driver decides.
    if (code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE) {
      backends::require_fitting_local_size(plan_.global, plan_.local,
                                           group_info(CL_KERNEL_WORK_GROUP_SIZE, ~size_t{0}));
      throw LimitExceeded("the local size is too large in one of its dimensions");
    }
    check_opencl(code, "clEnqueueNDRangeKernel");
  }

 private:
  /// `value` comes back as it is where the driver does not answer.
  template <class Value>
  [[nodiscard]] Value group_info(cl_kernel_work_group_info what, Value value) const {
    api_.clGetKernelWorkGroupInfo(kernel_.get(), device_.id(), what, sizeof value, &value, nullptr);
    return value;
  }

  /// PoCL aborts on a launch that needs too much, so this is checked beforehand.
  void require_local_memory() const {
    std::uint64_t needed = group_info(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{0});
    for (const backends::KernelArgument& argument : plan_.arguments) {
      needed += argument.local_bytes;
    }
    cl_ulong available = ~cl_ulong{0};
    api_.clGetDeviceInfo(device_.id(), CL_DEVICE_LOCAL_MEM_SIZE, sizeof available, &available,
                         nullptr);
    if (needed > available) {
      throw LimitExceeded(fmt::format("it needs {} of local memory, and the device has {}",
                                      base::format_bytes(needed), base::format_bytes(available)));
    }
  }

  void set_argument(cl_uint index) const {
    const backends::KernelArgument& argument = plan_.arguments[index];
    cl_int code = CL_SUCCESS;
    if (argument.buffer) {
      cl_mem memory = static_cast<const OpenclBuffer&>(*argument.buffer).handle();
      code = api_.clSetKernelArg(kernel_.get(), index, sizeof memory, &memory);
    } else if (argument.local_bytes != 0) {
      code = api_.clSetKernelArg(kernel_.get(), index, argument.local_bytes, nullptr);
    } else {
      code =
          api_.clSetKernelArg(kernel_.get(), index, argument.scalar.size(), argument.scalar.data());
    }
    check_opencl(code, ("setting " + parameters[index].name).c_str());
  }

  const cl_icd_dispatch& api_ = loader();
  const OpenclDevice& device_;
  std::shared_ptr<_cl_kernel> kernel_;
  backends::KernelLaunchPlan plan_;
  std::vector<size_t> global_;
  std::vector<size_t> local_;
};

/// Drivers split their options at spaces, and not all of them know quotes. So such a folder is kept
/// open for the life of the worker, which has only one, and is named by its descriptor.
std::string path_without_spaces(const std::string& folder) {
  if (folder.find_first_of(" \t\"'") == std::string::npos) {
    return folder;
  }
  static const int descriptor = open(folder.c_str(), O_PATH | O_DIRECTORY);
  return fmt::format("/proc/self/fd/{}", descriptor);
}

class OpenclTarget final : public backends::SourceTarget {
 public:
  explicit OpenclTarget(std::unique_ptr<OpenclDevice> opened) : opencl_(*opened) {
    device = std::move(opened);
  }

  std::unique_ptr<backends::SourceKernel> build(const backends::BuildRequest& request) override {
    const char* text = request.text.c_str();
    const auto program = opencl_make("clCreateProgramWithSource", api_.clCreateProgramWithSource,
                                     api_.clReleaseProgram, opencl_.context(), 1U, &text, nullptr);
    const std::string flags = fmt::format("-cl-kernel-arg-info -I {} {}",
                                          path_without_spaces(request.folder), request.options);
    cl_device_id id = opencl_.id();
    if (api_.clBuildProgram(program.get(), 1, &id, flags.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      throw backends::BuildFailure(opencl_text([&](auto... rest) {
        return api_.clGetProgramBuildInfo(program.get(), id, CL_PROGRAM_BUILD_LOG, rest...);
      }));
    }
    return std::make_unique<OpenclKernel>(
        opencl_, program.get(), backends::choose_kernel(request, kernel_names(program.get())));
  }

  void require_room(std::uint64_t bytes) const override {
    cl_ulong most = ~cl_ulong{0};
    api_.clGetDeviceInfo(opencl_.id(), CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, nullptr);
    if (bytes > most) {
      throw LimitExceeded(fmt::format("it needs a buffer of {}, and the device allows {}",
                                      base::format_bytes(bytes), base::format_bytes(most)));
    }
  }

  std::shared_ptr<backends::SourceBuffer> allocate(std::uint64_t bytes) override {
    return std::make_shared<OpenclBuffer>(opencl_, bytes);
  }

 private:
  [[nodiscard]] std::vector<std::string> kernel_names(cl_program program) const {
    std::istringstream listed(opencl_text([&](auto... rest) {
      return api_.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, rest...);
    }));
    std::vector<std::string> names;
    for (std::string name; std::getline(listed, name, ';');) {
      names.push_back(name);
    }
    return names;
  }

  const cl_icd_dispatch& api_ = loader();
  const OpenclDevice& opencl_;
};

std::unique_ptr<backends::SourceTarget> open_source_target(int device_index) {
  return std::make_unique<OpenclTarget>(OpenclDevice::open(device_index));
}

}  // namespace

constexpr backends::SourceLanguage source_language{.extension = ".cl", .open = open_source_target};

}  // namespace kernlap::opencl
