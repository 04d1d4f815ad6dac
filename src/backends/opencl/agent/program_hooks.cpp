// Programs and kernels: what they were made from, what they are called, and how long builds take.
#include <xxhash.h>

#include <cstring>
#include <new>

#include "backends/opencl/agent/objects.hpp"
#include "record/calls_and_work.hpp"

namespace kernlap::opencl_agent {
namespace {

/// Notes a new program. `feed(add)` calls `add` with each piece of what it was made from.
cl_program note_source(cl_program program, auto feed) {
  if (program != nullptr) {
    XXH3_state_t state{};
    XXH3_64bits_reset(&state);
    feed([&](const void* bytes, size_t length) { XXH3_64bits_update(&state, bytes, length); });
    capture::without_throwing([&] { set_program_source(program, XXH3_64bits_digest(&state)); });
  }
  return program;
}

cl_program create_from_source(cl_context context, cl_uint count, const char** texts,
                              const size_t* lengths, cl_int* code) {
  return note_source(
      next.clCreateProgramWithSource(context, count, texts, lengths, code), [&](auto add) {
        for (cl_uint at = 0; at < count; ++at) {
          add(texts[at],
              lengths != nullptr && lengths[at] != 0 ? lengths[at] : std::strlen(texts[at]));
        }
      });
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* code) {
  return note_source(
      next.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, code),
      [&](auto add) { add(binaries[0], lengths[0]); });
}

cl_program create_from_il(cl_context context, const void* il, size_t length, cl_int* code) {
  return note_source(next.clCreateProgramWithIL(context, il, length, code),
                     [&](auto add) { add(il, length); });
}

cl_program create_built_in(cl_context context, cl_uint count, const cl_device_id* devices,
                           const char* names, cl_int* code) {
  return note_source(next.clCreateProgramWithBuiltInKernels(context, count, devices, names, code),
                     [&](auto add) { add(names, std::strlen(names)); });
}

using Notify = void (*)(cl_program, void*);

/// One build. With a callback the driver may return at once, and the build ends with the callback.
class Build {
 public:
  /// `identify(program)` notes what is built, and gives the id of the Program. `call(notify, data)`
  /// starts the build, and gives the program and the error code.
  template <class Identify, class Call>
  static void run(const char* name, const char* function, Notify notify, void* data,
                  Identify identify, Call call) {
    // No local object has a destructor: the thread may be cancelled inside the driver, and the
    // agent's private C++ runtime cannot take part in that unwinding.
    const record::Id stack =
        record::is_recording() ? record::take_stack(record::define_name(function)) : 0;
    Build on_stack(name, function, notify, data, stack);
    Build* kept =
        notify != nullptr ? keep_for_callbacks(name, function, notify, data, stack) : nullptr;
    Build& build = kept != nullptr ? *kept : on_stack;
    const auto [program, code] = kept != nullptr ? call(notified, kept) : call(notify, data);
    capture::without_throwing(
        [&, built = program] { build.program_ = built != nullptr ? identify(built) : 0; });
    build.failed_ = code != CL_SUCCESS;
    build.arrive(kept == nullptr || code != CL_SUCCESS);
  }

  Build(const char* name, const char* function, Notify notify, void* data, record::Id stack)
      : name_(name), function_(function), notify_(notify), data_(data), stack_(stack) {}

 private:
  /// A driver may call back once for each device, so such a build is never freed. It stays on a
  /// list, or a leak checker would blame the program. Null without memory.
  static Build* keep_for_callbacks(const char* name, const char* function, Notify notify,
                                   void* data, record::Id stack) {
    static constinit std::atomic<Build*> newest = nullptr;
    auto* build = new (std::nothrow) Build(name, function, notify, data, stack);
    if (build != nullptr) {
      build->older_ = newest.exchange(build);
    }
    return build;
  }

  static void notified(cl_program program, void* data) {
    Build& build = *static_cast<Build*>(data);
    if (!build.was_notified_.exchange(true)) {
      build.arrive(false);
    }
    build.notify_(program, build.data_);
  }

  /// The later of the return and the callback records the build.
  void arrive(bool is_alone) {
    if ((arrivals_.fetch_add(is_alone ? 2 : 1) == 1 || is_alone) && record::is_recording()) {
      const Ticks end = record::now();
      record::write_wait_or_build(
          {.backend = backend,
           .operation = define_operation(model::Kind::build, name_, function_, {}, program_),
           .begin = begin_,
           .end = end,
           .flags = failed_ ? record::CallRecord::failed : std::uint16_t{0},
           .stack = stack_});
    }
  }

  const char* name_;
  const char* function_;
  Notify notify_;
  void* data_;
  record::Id stack_;  ///< it is taken at once, as another thread may record the build
  Ticks begin_ = record::now();
  record::Id program_ = 0;
  bool failed_ = false;
  std::atomic<bool> was_notified_ = false;
  std::atomic<int> arrivals_ = 0;
  Build* older_ = nullptr;
};

/// Builds or compiles. The options are noted first, as the callback may already create kernels.
cl_int build_in_place(const char* name, const char* function, cl_program program,
                      const char* options, Notify notify, void* data, auto call) {
  record::Id id = 0;
  capture::without_throwing([&] { id = set_program_options(program, options); });
  cl_int code = CL_SUCCESS;
  Build::run(
      name, function, notify, data, [&](cl_program) { return id; },
      [&](Notify passed, void* passed_data) {
        return std::pair(program, code = call(passed, passed_data));
      });
  return code;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, Notify notify, void* data) {
  return build_in_place(
      "build", "clBuildProgram", program, options, notify, data,
      [&](auto... last) { return next.clBuildProgram(program, count, devices, options, last...); });
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** header_names, Notify notify, void* data) {
  // A link sees only the compiled programs, so their options become part of what they are.
  const cl_int code = build_in_place(
      "compile", "clCompileProgram", program, options, notify, data, [&](auto... last) {
        return next.clCompileProgram(program, count, devices, options, header_count, headers,
                                     header_names, last...);
      });
  remember(program, options != nullptr ? XXH3_64bits(options, std::strlen(options)) : 0);
  return code;
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint input_count, const cl_program* inputs,
                        Notify notify, void* data, cl_int* code_out) {
  const auto identify = [&](cl_program program) {
    note_source(program, [&](auto add) {
      for (cl_program input : std::span(inputs, input_count)) {
        const std::array<std::uint64_t, 2> identity{program_source(input), recall(input)};
        add(identity.data(), sizeof identity);
      }
    });
    return set_program_options(program, options);
  };
  cl_program program = nullptr;
  Build::run("link", "clLinkProgram", notify, data, identify,
             [&](Notify passed, void* passed_data) {
               cl_int code = CL_SUCCESS;
               program = next.clLinkProgram(context, count, devices, options, input_count, inputs,
                                            passed, passed_data, &code);
               if (code_out != nullptr) {
                 *code_out = code;
               }
               return std::pair(program, code);
             });
  return program;
}

cl_kernel note_kernel(cl_kernel kernel, cl_program program, const char* name) {
  if (kernel != nullptr) {
    capture::without_throwing([&] { add_kernel(kernel, program, name); });
  }
  return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count_out) {
  cl_uint own_count = 0;
  cl_uint* count = count_out != nullptr || made == nullptr ? count_out : &own_count;
  const cl_int code = next.clCreateKernelsInProgram(program, room, made, count);
  for (cl_uint at = 0; code == CL_SUCCESS && made != nullptr && at < std::min(*count, room); ++at) {
    note_kernel(made[at], program, nullptr);
  }
  return code;
}

}  // namespace

void install_program_hooks(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_from_source;
  table.clCreateProgramWithBinary = create_from_binary;
  table.clCreateProgramWithIL = create_from_il;
  table.clCreateProgramWithBuiltInKernels = create_built_in;
  table.clBuildProgram = build_program;
  table.clCompileProgram = compile_program;
  table.clLinkProgram = link_program;
  table.clCreateKernelsInProgram = create_kernels;
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* code) {
    return note_kernel(next.clCreateKernel(program, name, code), program, name);
  };
  table.clCloneKernel = [](cl_kernel kernel, cl_int* code) {
    return note_kernel(next.clCloneKernel(kernel, code), nullptr, nullptr);
  };
}

}  // namespace kernlap::opencl_agent
