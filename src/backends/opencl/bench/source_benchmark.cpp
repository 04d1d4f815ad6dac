#include "backends/opencl/bench/source_benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <numeric>
#include <sstream>

#include "backends/opencl/bench/kernel_arguments.hpp"
#include "backends/opencl/device.hpp"
#include "base/options/values.hpp"

namespace kernlap::opencl {
namespace {

std::string read_source(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::ostringstream stream;
  if (!file || !(stream << file.rdbuf())) {
    throw Error(
        fmt::format("{}: cannot read: {}", path,
                    file ? "it is empty, or no file" : std::generic_category().message(errno)));
  }
  const std::string text = stream.str();
  if (text.find('\0') != std::string::npos) {
    throw Error(path + ": this is no UTF-8 text; if it is UTF-16, save it as UTF-8");
  }
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// "1Kx768"; none for "auto".
std::vector<size_t> parse_work_size(const char* option, std::string text) {
  std::vector<size_t> sizes;
  std::ranges::replace(text, 'x', ',');
  for (const std::string& part :
       text == "auto" ? std::vector<std::string>() : base::split_lists({text})) {
    sizes.push_back(base::parse_integer(option, part));
  }
  if (sizes.size() > 3 ||
      std::ranges::any_of(sizes, [](size_t size) { return size == 0 || size > size_t{1} << 40; })) {
    throw Error(fmt::format("{}: a work size has one to three parts above 0, as in 1M or 1024x768",
                            option));
  }
  return sizes;
}

std::uint64_t items_in(const std::vector<size_t>& sizes) {
  return sizes.empty()
             ? 0
             : std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies());
}

/// Builds the file with a trial's -D values, and runs its kernel.
class SourceBenchmark {
 public:
  explicit SourceBenchmark(const SourceOptions& options)
      : options_(options), source_(read_source(options.file)) {
    for (const std::string& define : options.defines) {
      const std::size_t equals = define.find('=');
      axes.push_back(
          {define.substr(0, equals),
           base::split_lists({equals != std::string::npos ? define.substr(equals + 1) : "1"})});
    }
    axes.push_back({"global", base::split_lists(options.global)});
    axes.push_back({"local", options.local.empty() ? std::vector<std::string>{"auto"}
                                                   : base::split_lists(options.local)});
    for (const compare::Pairs& point : bench::combinations({axes.end() - 2, axes.end()})) {
      const std::size_t dimensions = parse_work_size("--local", point[1].second).size();
      if (const auto global = parse_work_size("--global", point[0].second);
          global.empty() || (dimensions != 0 && dimensions != global.size())) {
        throw Error(fmt::format("--global {} and --local {} must have as many dimensions",
                                point[0].second, point[1].second));
      }
    }
  }

  /// Without a state, it only tries the first trial's build and arguments, and gives the kernel's
  /// name.
  std::string run(cl_context context, cl_device_id device, bench::State* state) const {
    const auto value = [&](const bench::Axis& axis) {
      return state != nullptr ? state->text(axis.name) : axis.values[0];
    };
    std::string flags = "-cl-kernel-arg-info " + options_.build_options;
    for (auto axis = axes.begin(); axis != axes.end() - 2; ++axis) {
      flags += fmt::format(" -D{}={}", axis->name, value(*axis));
    }
    const auto program = build(context, device, flags);
    const std::string name = kernel_name(program.get());
    const auto kernel = opencl_make("clCreateKernel", api_.clCreateKernel, api_.clReleaseKernel,
                                    program.get(), name.c_str());
    cl_kernel made = kernel.get();
    const std::vector<size_t> global = parse_work_size("--global", value(*(axes.end() - 2)));
    const std::vector<size_t> local = parse_work_size("--local", value(axes.back()));
    const KernelBuffers arguments =
        set_kernel_arguments(context, made, options_.arguments, items_in(global), items_in(local));
    if (state != nullptr) {
      measure(*state, made, global, local);
    }
    return name;
  }

  std::vector<bench::Axis> axes;

 private:
  [[nodiscard]] std::shared_ptr<_cl_program> build(cl_context context, cl_device_id device,
                                                   const std::string& flags) const {
    const char* text = source_.c_str();
    auto program = opencl_make("clCreateProgramWithSource", api_.clCreateProgramWithSource,
                               api_.clReleaseProgram, context, 1U, &text, nullptr);
    cl_program made = program.get();
    if (api_.clBuildProgram(made, 1, &device, flags.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      std::istringstream log(opencl_text([&](auto... rest) {
        return api_.clGetProgramBuildInfo(made, device, CL_PROGRAM_BUILD_LOG, rest...);
      }));
      std::string message = options_.file + " does not build:";
      for (std::string line; std::getline(log, line);) {
        message.append("\n  ").append(line);
      }
      throw Error(message);
    }
    return program;
  }

  [[nodiscard]] std::string kernel_name(cl_program program) const {
    std::string listed = opencl_text([&](auto... rest) {
      return api_.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, rest...);
    });
    std::ranges::replace(listed, ';', ',');
    const std::vector<std::string> names = base::split_lists({listed});
    if (options_.kernel.empty()
            ? names.size() > 1 || listed.empty()
            : !listed.empty() && std::ranges::count(names, options_.kernel) == 0) {
      throw Error(fmt::format("--kernel: name one of the kernels in {}: {}", options_.file,
                              listed.empty() ? "it has none" : listed));
    }
    return options_.kernel.empty() ? names[0] : options_.kernel;
  }

  void measure(bench::State& state, cl_kernel kernel, const std::vector<size_t>& global,
               const std::vector<size_t>& local) const {
    const auto launch = [&] {
      return api_.clEnqueueNDRangeKernel(
          state.opencl_queue(), kernel, static_cast<cl_uint>(global.size()), nullptr, global.data(),
          local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
    };
    const auto items = static_cast<double>(items_in(global));
    state.set_items(items);
    if (options_.bytes) {
      state.set_bytes(items * static_cast<double>(base::parse_count("--bytes", *options_.bytes)));
    }
    if (options_.flops) {
      state.set_flops(items * static_cast<double>(base::parse_count("--flops", *options_.flops)));
    }
    cl_int code = CL_SUCCESS;
    try {
      state.measure([&] { check_opencl(code = launch(), "clEnqueueNDRangeKernel"); });
    } catch (const Error&) {
      if (code != CL_INVALID_WORK_GROUP_SIZE && code != CL_INVALID_WORK_ITEM_SIZE) {
        throw;
      }
      state.skip("the local size is too large, or does not divide the global size");
    }
  }

  const SourceOptions& options_;
  std::string source_;
  const cl_icd_dispatch& api_ = loader();
};

}  // namespace

bench::detail::Definition define_source_benchmark(const SourceOptions& options,
                                                  std::int64_t device_index) {
  const SourceBenchmark source(options);
  const std::int64_t last = bench::device_count(bench::Backend::opencl) - 1;
  const auto device = OpenclDevice::open(static_cast<int>(std::min(device_index, last)));
  return {source.run(device->context(), device->id(), nullptr),
          [source](bench::State& state) {
            source.run(state.opencl_context(), state.opencl_device(), &state);
          },
          bench::Backend::opencl, source.axes};
}

}  // namespace kernlap::opencl
